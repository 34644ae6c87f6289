-- Attention whose scores are only worked out for earlier keys, and whose softmax negates and scales.
def dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)

def main [n] [d] (qs: [n][d]f32) (ks: [n][d]f32) (vs: [n][d]f32) =
  tabulate n (\i ->
                let scores = tabulate n (\j -> if j <= i then dot qs[i] ks[j] else -f32.inf)
                let peak = f32.maximum scores
                let weights = map (\s -> f32.exp (-f32.fma s (-0.5) (peak / 2))) scores
                let total = f32.sum weights
                in map (\v -> dot weights v / total) (transpose vs))
