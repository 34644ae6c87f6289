-- Attention with several heads. The scores are quadratic in size, and need never be stored.
-- ==
-- tags { everyday }
-- "tiled" random input { [2][100][34]f32 [2][100][34]f32 [2][100][34]f32 } auto output
-- "scaled" random input { [2][256][64]f32 [2][256][64]f32 [2][256][64]f32 }
-- "cpu" random input { [4][2048][64]f32 [4][2048][64]f32 [4][2048][64]f32 } auto output
-- "gpu" random input { [32][8192][64]f32 [32][8192][64]f32 [32][8192][64]f32 } auto output

def product [n] [m] [p] (a: [n][m]f32) (b: [m][p]f32) : [n][p]f32 =
  map (\row -> map (\col -> f32.sum (map2 (*) row col)) (transpose b)) a

def softmax [n] (xs: [n]f32) : [n]f32 =
  let peak = f32.maximum xs
  let weights = map (\x -> f32.exp (x - peak)) xs
  in map (/ f32.sum weights) weights

def attend [n] [d] (q: [n][d]f32) (k: [n][d]f32) (v: [n][d]f32) : [n][d]f32 =
  product (map (map (/ 8) >-> softmax) (product q (transpose k))) v

def main [h] [n] [d] (q: [h][n][d]f32) (k: [h][n][d]f32) (v: [h][n][d]f32) = map3 attend q k v
