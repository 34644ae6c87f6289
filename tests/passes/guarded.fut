def main [n] (xs: [n]f32) =
  let sweep xs =
    loop ys = copy xs for i < n - 1 do
      let (a, b) = (ys[i], ys[i + 1])
      in if a < b then scatter ys [i, i + 1] [a * b, a] else ys
  in vjp sweep xs xs
