-- A device's approximations are close, and each value is still one value.

def inputs n = opaque (tabulate n (\i -> 0.5 + f32.i64 i / 7))

def close (x: f32) y = f32.abs (x - y) <= 1e-5 * f32.abs y

def mixture x = f32.exp (-x) / x + f32.log (x + 1) / f32.sqrt x + f32.sqrt (x / 3)

-- ==
-- entry: values derivatives
-- input { 100i64 } output { true }
entry values n =
  let xs = inputs n
  in and (map2 close (opaque (#[fast_math] map mixture xs)) (map mixture xs))

entry derivatives n =
  let slope f x = 3 + vjp f x 1
  let xs = inputs n
  in and (map2 close (opaque (#[fast_math] map (slope mixture) xs)) (map (slope mixture) xs))

-- What is outside the attribute stays exact, and so does a reciprocal that would overflow.
-- ==
-- entry: exact_root
-- input { [1e-40f32] } output { [1e20f32] }
entry exact_root = map (\y -> let root = f32.sqrt y in #[fast_math] (1 / root))

-- ==
-- entry: tiny_divisor
-- input { [0f32, 1e-30] } output { [0f32, 5e8] }
entry tiny_divisor = map (\x -> #[fast_math] (x / 2e-39f32))

-- A map that recurses runs on the host, and would work the values out again there.
def climb (n: i64) (x: f32) : f32 = if n == 0 then x else f32.max x (climb (n - 1) x)

-- ==
-- entry: on_both_sides
-- input { 100i64 } output { true }
entry on_both_sides n =
  let xs = inputs n
  let ys = #[fast_math] map (1 /) xs
  in and (map2 (==) (opaque (map (climb n) ys)) (opaque (map (* 1) ys)))
