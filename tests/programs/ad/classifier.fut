-- A loss that is written for one sample, with its gradient. The two share each layer's sums, and
-- each sample's adjoint has an update at its own label.
-- ==
-- input { [[1f64, -1], [0.5, 2]] [[1f64, 0], [0, 1]] [[1f64, 0], [0, 1]] [0i64, 0] }
-- output { 2.601005f64 [[-0.377541f64, 0], [0.377541, 0.880797]] [[-0.377541f64, -1.950365], [0.377541, 1.950365]] }

def layer ws xs = map (\w -> f64.sum (map2 (*) w xs)) ws

def loss [n] [d] [h] [k] (images: [n][d]f64) (labels: [n]i64) (first: [h][d]f64, second: [k][h]f64) =
  let surprise image label =
    let scores = layer second (map (f64.max 0) (layer first image))
    let top = f64.maximum scores
    in top + f64.log (f64.sum (map (\s -> f64.exp (s - top)) scores)) - scores[label]
  in f64.sum (map2 surprise images labels)

def main first second images labels =
  let (value, (first', second')) = vjp2 (loss images labels) (first, second) 1
  in (value, first', second')
