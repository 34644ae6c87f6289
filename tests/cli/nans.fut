-- For --debug-nans. tests/cli/executables has what each entry point says.
entry divide (xs: []f32) (y: f32) = map (\x -> if x > 0 then f32.log x else 1 / (x + y)) xs
entry difference (x: f64) = x - x
entry total (xs: []f16) = f16.sum xs

-- The rest is for one back end.
entry narrow (xs: []f32) = map f16.f32 xs
entry bins (is: []i64) (xs: []f32) = hist (*) 1 2 is xs
entry norms (xs: []f32) = vjp (\xs -> f32.sum (map f32.sqrt xs)) xs 1
entry gathered (is: []i64) (ws: []f32) = vjp (\xs -> map (\i -> xs[i]) is) [1f32] ws
entry folded (x: f32) = x + f32.log 0

-- Fused, the logarithm of the first element would come before the second's division.
entry first (xs: []f32) = map f32.log (map (1 /) xs)

-- None of these is a fault: what a branch guards, infinite neutral elements and inputs, a loop
-- without steps, and what a rule of differentiation computes and drops.
entry harmless (xs: []f32) (zero: f32) =
  [ f32.sum (map (\x -> if zero != 0 then x / zero else 0) xs)
  , f32.maximum xs + f32.minimum (map (* f32.inf) [1 + zero])
  , (loop y = 0 for _i < i32.f32 zero do y + 1 / zero) + (vjp f32.product [f32.inf, zero + 1] 1)[0]
  , jvp f32.atan (1e30 + zero) 1 + vjp (** 2) zero 1 + vjp f32.sqrt zero zero
  ]
