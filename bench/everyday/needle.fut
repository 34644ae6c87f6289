-- Count a pattern's occurrences in a text: bytes, and a loop that nearly always ends at once.
-- ==
-- tags { everyday }
-- "tiled" random input { [20016]u8 [4]u8 } auto output
-- "scaled" random input { [262144]u8 [12]u8 }
-- "cpu" random input { [33554432]u8 [12]u8 } auto output
-- "gpu" random input { [1073741824]u8 [12]u8 } auto output

def main [n] [m] (text: [n]u8) (pattern: [m]u8) : i64 =
  let matches i = m == (loop j = 0 while j < m && text[i + j] & 3 == pattern[j] & 3 do j + 1)
  in i64.sum (tabulate (n - m + 1) (\i -> i64.bool (matches i)))
