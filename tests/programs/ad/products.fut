-- Products with zeros, and products that leave the range of their type on the way.

def binned (xs: []f32) = (hist (*) 1 2 (map (const 1) xs) xs)[1]
def scanned (xs: []f32) = last (scan (*) 1 xs)

-- Each derivative is given as its ratio to the right one.
-- ==
-- entry: far_out
-- input { [2e-25f32, 3e-25] [3e-25f32, 2e-25] } output { [1f32, 1] [1f32, 1] }
-- input { [2e25f32, -3e25] [-3e25f32, 2e25] } output { [1f32, 1] [1f32, 1] }
-- input { [1e-30f32, 1e-30, 1e30, 1e30] [1e30f32, 1e30, 1e-30, 1e-30] }
-- output { [1f32, 1, 1, 1] [1f32, 1, 1, 1] }
entry far_out (xs: []f32) right =
  (map2 (/) (vjp f32.product xs 1) right, map2 (/) (vjp binned xs 1) right)

-- ==
-- entry: special
-- input { [2f32, 0, 3] } output { [[0f32, 6, 0], [0f32, 6, 0], [0f32, 6, 0]] }
-- input { [0f32, 2, 0] } output { [[0f32, 0, 0], [0f32, 0, 0], [0f32, 0, 0]] }
-- input { [0f32, 1e30, 1e30, 0] } output { [[0f32, 0, 0, 0], [0f32, 0, 0, 0], [0f32, 0, 0, 0]] }
-- input { [f32.inf, -2] } output { [[-2f32, f32.inf], [-2f32, f32.inf], [-2f32, f32.inf]] }
entry special (xs: []f32) = [vjp f32.product xs 1, vjp binned xs 1, vjp scanned xs 1]

-- ==
-- entry: widths
-- input { [1e-200, 4e-200] [0.0001f16, 0.0003, 100] } output { [4.0, 1.0] [3f32, 1] }
entry widths (xs: []f64) (ys: []f16) =
  (vjp f64.product xs 1e200, map (\y -> f32.round (100 * f32.f16 y)) (vjp f16.product ys 1)[:2])

-- The Hessian times ones, which all six ways must agree on.
-- ==
-- entry: second_order
-- input { [0f32, 2, 3] } output { [5f32, 3, 2] }
-- input { [0f32, 0, 3] } output { [3f32, 3, 0] }
-- input { [0f32, 0, 0] } output { [0f32, 0, 0] }
-- input { [1e-20f32, 2, 3] } output { [5f32, 3, 2] }
entry second_order [n] (xs: [n]f32) =
  let ones = replicate n 1
  let ways (f: [n]f32 -> f32) = [jvp (\xs -> vjp f xs 1) xs ones, vjp (\xs -> vjp f xs 1) xs ones]
  let rows = ways f32.product ++ ways binned ++ ways scanned
  in assert (all (\row -> and (map2 (==) row rows[0])) rows) rows[0]
