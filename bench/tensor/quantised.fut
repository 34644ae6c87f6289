-- A quantised dense layer: unsigned activations, signed weights and sums of 32 bits.
-- ==
-- tags { everyday }
-- "tiled" random input { [130][160]u8 [144][160]i8 } auto output
-- "scaled" random input { [256][256]u8 [128][256]i8 }
-- "gpu" random input { [8192][4096]u8 [4096][4096]i8 } auto output

def main [n] [m] [p] (inputs: [n][m]u8) (weights: [p][m]i8) : [n][p]i32 =
  map (\x -> map (\w -> i32.sum (map2 (\a b -> i32.u8 a * i32.i8 b) x w)) weights) inputs
