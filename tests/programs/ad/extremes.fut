-- Derivatives whose textbook formulas overflow, underflow or cancel where their values do not.

def both_ways (f: f32 -> f32) x right = [jvp f x 1 / right, vjp f x 1 / right]

-- Each derivative is given as its ratio to the right one.
-- ==
-- input { 48f32 } output { true }
entry main (x: f32) =
  let large = f32.exp x
  let small = 1 / large
  let ratios =
    [ both_ways (f32.exp >-> f32.asinh) x 1
    , both_ways (f32.exp >-> f32.acosh) x 1
    , both_ways (f32.exp >-> f32.atan) x small
    , both_ways (\x -> f32.exp x ** (-1)) x (-small)
    , both_ways (\x -> f32.exp (x + 40.5) |> f32.log10) x 0.4342945
    , both_ways (\x -> f32.tanh (x / 2)) x (2 * small)
    , both_ways (\x -> x + 1 / (1 + f32.exp (2 * x))) x 1
    , both_ways (\y -> f32.atan2 y large) large (small / 2)
    , both_ways (\y -> f32.atan2 y small) small (large / 2)
    , both_ways (\y -> f32.hypot y 3e38) (x * 6.25e36) 0.7071068
    , both_ways f32.lgamma (-100000.25 + x) 14.654041
    ]
  in all (\ratio -> f32.abs (ratio - 1) < 1e-3) (flatten ratios)
