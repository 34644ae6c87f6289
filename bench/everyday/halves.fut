-- A dense layer with half-precision inputs and single-precision sums.
-- ==
-- tags { everyday }
-- "tiled" random input { [130][67]f16 [140][67]f16 } auto output
-- "scaled" random input { [256][128]f16 [128][128]f16 }
-- "cpu" random input { [512][768]f16 [768][768]f16 } auto output
-- "gpu" random input { [8192][4096]f16 [4096][4096]f16 } auto output

def main [n] [m] [p] (inputs: [n][m]f16) (weights: [p][m]f16) : [n][p]f32 =
  map (\x -> map (\w -> f32.sum (map2 (\a b -> f32.f16 a * f32.f16 b) x w)) weights) inputs
