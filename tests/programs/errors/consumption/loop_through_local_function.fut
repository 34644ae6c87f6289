-- ==
-- error: put a `\*` on the result type of `step`

def main [n] (xs: [n]i32) =
  let step (ys: *[n]i32) (i: i64) : [n]i32 = ys with [i] = xs[i]
  in loop ys = copy xs for i < n do step ys i
