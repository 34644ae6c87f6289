-- The gradient of two dense layers, all in half precision.
-- ==
-- tags { everyday }
-- "tiled" random input { [130][72]f16 [72][136]f16 [136][70]f16 [130][70]f16 } auto output
-- "scaled" random input { [256][128]f16 [128][128]f16 [128][128]f16 [256][128]f16 }
-- "gpu" random input { [8192][4096]f16 [4096][4096]f16 [4096][4096]f16 [8192][4096]f16 } auto output

def product [n] [m] [p] (a: [n][m]f16) (b: [m][p]f16) : [n][p]f16 =
  map (\row -> map (\col -> f16.sum (map2 (*) row col)) (transpose b)) a

def main [n] [d] [h] [o] (inputs: [n][d]f16) (first: [d][h]f16) (second: [h][o]f16) seed =
  let hidden weights = map (map (\x -> f16.max 0 (x / 1024))) (product inputs weights)
  in vjp (\(a, b) -> product (hidden a) b) (first, second) seed
