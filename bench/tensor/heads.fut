-- Attention over half-precision heads. Fast math gives the weighted sum tensor cores too.
-- ==
-- tags { everyday }
-- "tiled" random input { [2][100][40]f16 [2][100][40]f16 [2][100][40]f16 } auto output
-- "scaled" random input { [2][256][64]f16 [2][256][64]f16 [2][256][64]f16 }
-- "gpu" random input { [32][8192][64]f16 [32][8192][64]f16 [32][8192][64]f16 } auto output

def softmax [n] (xs: [n]f32) : [n]f32 =
  let peak = f32.maximum xs
  let weights = map (\x -> f32.exp (x - peak)) xs
  in map (/ f32.sum weights) weights

def attend [n] [d] (qs: [n][d]f16) (ks: [n][d]f16) (vs: [n][d]f16) : [n][d]f32 =
  let score q k = f32.sum (map2 (\a b -> f32.f16 a * f32.f16 b) q k) / 8
  let mix weights column = f32.sum (map2 (\w v -> w * f32.f16 v) weights column)
  in map (\q -> map (mix (softmax (map (score q) ks))) (transpose vs)) qs

def main [h] [n] [d] (q: [h][n][d]f16) (k: [h][n][d]f16) (v: [h][n][d]f16) =
  #[fast_math] map3 attend q k v
