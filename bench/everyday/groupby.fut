-- Select, group and aggregate over the columns of a table.
-- ==
-- tags { everyday }
-- "tiled" random input { [10004]u16 [10004]f64 [10004]f64 } auto output
-- "scaled" random input { [131072]u16 [131072]f64 [131072]f64 }
-- "cpu" random input { [8388608]u16 [8388608]f64 [8388608]f64 } auto output
-- "gpu" random input { [268435456]u16 [268435456]f64 [268435456]f64 } auto output

def main [n] (keys: [n]u16) (prices: [n]f64) (amounts: [n]f64) =
  let (keys, prices, amounts) = zip3 keys prices amounts |> filter (\(_, _, a) -> a < 0.7) |> unzip3
  let merge (n, s, m) (k, t, l) = (n + k, s + t, f64.max m l)
  in map2 (\p a -> (1i64, p * a, p)) prices amounts
     |> hist merge (0, 0, 0) 1000 (map (\k -> i64.u16 k % 1000) keys)
     |> unzip3
