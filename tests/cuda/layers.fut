-- The gradient of two dense layers in half precision, with sums of f32. `machine-code` reads it.
-- ==
-- "scaled" random input { [256][128]f16 [128][128]f16 [128][128]f16 [256][128]f16 }

def product [n] [m] [p] (a: [n][m]f16) (b: [m][p]f16) : [n][p]f16 =
  let dot xs ys = f16.f32 (f32.sum (map2 (\x y -> f32.f16 x * f32.f16 y) xs ys))
  in map (\row -> map (dot row) (transpose b)) a

def main [n] [d] [h] [o] (inputs: [n][d]f16) (first: [d][h]f16) (second: [h][o]f16) seed =
  let hidden weights = map (map (\x -> f16.max 0 (x / 1024))) (product inputs weights)
  in vjp (\(a, b) -> product (hidden a) b) (first, second) seed
