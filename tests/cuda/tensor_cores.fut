-- Products that tensor cores take, against one of i32s. Small whole numbers add exactly.

import "../programs/parallel/support"

def small n m seed = map (map (\x -> (x + seed) % 7 - 3)) (matrix n m)

def multiply times add zero a b =
  map (\row -> map (\col -> reduce_comm add zero (map2 times row col)) (transpose b)) a

-- The sides are stored as they are, or both transposed.
def agrees narrow times add zero widen n m p =
  let (a, b) = (small n m 0, small m p 1)
  let stored xss = opaque (map (map narrow) xss)
  let turned xss = transpose (opaque (copy (transpose (map (map narrow) xss))))
  let expected = digest_2d (multiply (*) (+) 0 a b)
  let is_right c = digest_2d (map (map widen) (opaque c)) == expected
  in is_right (multiply times add zero (stored a) (stored b))
     && is_right (multiply times add zero (turned a) (turned b))

-- Whole tiles, ragged and misaligned ones, and no sum at all.
-- ==
-- entry: halves singles bytes
-- input { 128i64 32i64 128i64 } output { true }
-- input { 33i64 137i64 67i64 } output { true }
-- input { 32i64 0i64 32i64 } output { true }
entry halves = agrees f16.i32 (*) (+) 0 i32.f16

entry singles = agrees f32.i32 (\x y -> #[fast_math] (x * y)) (+) 0 i32.f32

entry bytes = agrees (\x -> i8.i32 (40 * x)) (\x y -> i32.i8 x * i32.i8 y) (+) 0 (/ 1600)

def gate times a u v = map2 (map2 (*)) (multiply times (+) 0i32 a u) (multiply times (+) 0 a v)

-- Two products that fusion has merged.
-- ==
-- entry: gated
-- input { 33i64 40i64 70i64 } output { true }
entry gated n m p =
  let (a, u, v) = (small n m 0, small m p 1, small m p 2)
  let narrow xss = opaque (map (map i8.i32) xss)
  in digest_2d (gate (\x y -> i32.i8 x * i32.i8 y) (narrow a) (narrow u) (narrow v))
     == digest_2d (gate (*) a u v)

-- What lies past the end of a row is no part of its sum.
-- ==
-- entry: beside_nans
-- input { 40i64 21i64 } output { 33600f32 }
entry beside_nans n m =
  let a = (opaque (tabulate_2d n 64 (\_ k -> if k < m then 1 else f16.nan)))[:, :m]
  in f32.sum (flatten (opaque (multiply (\x y -> f32.f16 x * f32.f16 y) (+) 0 a (transpose a))))

-- An infinite input whose adjoints are zero adds nothing to a gradient, though the product is NaN.
-- ==
-- entry: gradient
-- input { 64i64 } output { 258048f32 }
entry gradient n =
  let a = opaque (tabulate_2d n n (\i j -> if i + j == 0 then f16.inf else 1))
  let seed = opaque (tabulate_2d n n (\i _ -> f16.bool (i > 0)))
  in f32.sum (map f32.f16 (flatten (opaque (vjp (multiply (*) (+) 0 a) seed seed))))

-- ==
-- entry: unsigned
-- input { 40i64 33i64 } output { -1346400000 }
entry unsigned n m =
  let (a, b) = opaque (replicate n (replicate m 255), replicate m (replicate n (-100)))
  in i32.sum (flatten (opaque (multiply (\x y -> i32.u8 x * i32.i8 y) (+) 0 a b)))
