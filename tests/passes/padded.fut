def main [n] (ws: [n]f32) (picks: [][64]i64) =
  let blend ws (row: [64]i64) =
    loop t = 1 for i < 64 do if row[i] < 0 then t else t * ws[row[i]]
  in vjp (\ws -> f32.sum (map (blend ws) picks)) ws 1
