-- Only the host computes in f64.
def main (steps: i64) (xs: []f32) =
  loop xs for t < steps do
    let source = f32.f64 (f64.i64 t * 0.1)
    in map2 (\x y -> x + y + source) xs (rotate 1 xs)
