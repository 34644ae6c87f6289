-- Edit distance between many pairs of strings: a recurrence over one row per pair.
-- ==
-- tags { everyday }
-- "tiled" random input { [300][12]u8 [300][12]u8 } auto output
-- "scaled" random input { [256][100]u8 [256][100]u8 }
-- "cpu" random input { [4096][100]u8 [4096][100]u8 } auto output
-- "gpu" random input { [1048576][100]u8 [1048576][100]u8 } auto output

def distance [n] [m] (a: [n]u8) (b: [m]u8) : i32 =
  let row =
    loop row = tabulate (m + 1) i32.i64 for i < n do
      let corner = row[0]
      let row[0] = corner + 1
      in (loop (row, corner) for j < m do
            let above = row[j + 1]
            let best = i32.min (corner + i32.bool (a[i] & 3 != b[j] & 3)) (1 + i32.min above row[j])
            in (row with [j + 1] = best, above)).0
  in row[m]

def main [k] (as: [k][]u8) (bs: [k][]u8) : [k]i32 = map2 distance as bs
