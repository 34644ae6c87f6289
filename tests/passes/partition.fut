def main (xs: []f32) (ys: []i32) =
  let (low, high) = partition (\(x, _) -> x < 0.5) (zip xs ys) in (unzip low, unzip high)
