-- A quantised product: unsigned activations, signed weights and sums of 32 bits.
-- ==
-- "tiled" random input { [130][160]u8 [160][144]i8 } auto output
-- "gpu" random input { [8192][4096]u8 [4096][4096]i8 } auto output

def main [n] [m] [p] (a: [n][m]u8) (b: [m][p]i8) : [n][p]i32 =
  map (\row -> map (\col -> i32.sum (map2 (\x y -> i32.u8 x * i32.i8 y) row col)) (transpose b)) a
