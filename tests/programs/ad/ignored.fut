-- A value that is computed and then ignored adds nothing, even where it has no derivative.

def both_ways (f: f64 -> f64) x = [jvp f x 1, vjp f x 1]

-- ==
-- entry: numbers
-- input { 0.0 } output { [[1.0, 1.0], [1.0, 1.0], [1.0, 1.0], [1.0, 1.0], [1.0, 1.0]] }
-- input { -2.0 } output { [[1.0, 1.0], [1.0, 1.0], [1.0, 1.0], [1.0, 1.0], [1.0, 1.0]] }
entry numbers (x: f64) =
  [ both_ways (\x -> let y = f64.log x in if x > 0 then y else if y > 0 then 2 * y else x) x
  , both_ways (\x -> x + f64.max 1 (f64.sqrt x)) x
  , both_ways (\x -> x + f64.maximum (opaque [f64.sqrt x, 1, x ** 0.5])) x
  , both_ways (\x -> (opaque [1 / x, x, f64.asin (x - 1)])[1]) x
  , both_ways (\x -> (loop (y, _) = (x, x) for i < opaque 3 do (y, f64.log y)) |> opaque |> (.0)) x
  ]

-- The first element does not move.
-- ==
-- entry: unmoved
-- input { [0.0, 4.0] } output { 0.25 }
entry unmoved (xs: [2]f64) = jvp (\xs -> f64.sum (map f64.sqrt xs)) xs [0, 1]

-- ==
-- entry: no_steps
-- input { 0i64 0.0 } output { [1.0, 1.0] [1.0, 1.0] }
-- input { 2i64 4.0 } output { [1.5, 1.5] [1.25, 1.25] }
entry no_steps (k: i64) (r: f64) =
  ( both_ways (\r -> loop sum = r for _i < k do sum + f64.sqrt r) r
  , both_ways (\r -> r + f64.sum (tabulate k (\i -> f64.i64 i * f64.sqrt r))) r
  )

-- What has no finite derivative, and is not ignored, still says so.
-- ==
-- entry: heeded
-- input { 0.0 } output { [f64.inf, f64.inf] }
-- input { -1.0 } output { [f64.nan, f64.nan] }
entry heeded = both_ways f64.sqrt

-- A seed of zero may itself vary.
-- ==
-- entry: at_a_minimum
-- input { 0.0 } output { [2.0, 2.0] }
entry at_a_minimum = both_ways (\x -> vjp (\x -> f64.sin x ** 2) x 1)

-- The last row of the data is not a number, and has no weight.
-- ==
-- entry: masked_product
-- input { 9i64 } output { 8f32 8f32 }
-- input { 40i64 } output { 39f32 39f32 }
entry masked_product (n: i64) =
  let rows last = opaque (tabulate_2d n n (\i _ -> if i == n - 1 then last else 1f32))
  let times a b = map (\row -> map (\column -> f32.sum (map2 (*) row column)) (transpose b)) a
  let back = flatten (vjp (times (rows f32.nan)) (rows 1) (rows 0))
  let forth = flatten (jvp (times (transpose (rows f32.inf))) (rows 1) (rows 0))
  in (f32.sum back / f32.i64 (n * n), f32.sum forth / f32.i64 (n * n))

-- ==
-- entry: custom
-- input { [0.0, 4.0] } output { [0.0, 0.25] }
entry custom (xs: [2]f64) =
  vjp (map (with_vjp f64.sqrt (\root adjoint -> adjoint / (2 * root)))) xs [0, 1]
