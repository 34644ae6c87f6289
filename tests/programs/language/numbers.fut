-- The operators, and the numeric modules of the prelude.

-- ==
-- entry: signed_division
-- input { -7 2 } output { -4 1 -3 -1 }
-- input { 7 -2 } output { -4 -1 -3 1 }
-- input { 1 0 } error: division by zero
entry signed_division (x: i32) (y: i32) = (x / y, x % y, x // y, x %% y)

-- ==
-- entry: unsigned
-- input { 200u8 3u8 } output { 66u8 2u8 25u8 false 200u8 1u8 200u8 }
entry unsigned (x: u8) (y: u8) = (x / y, x % y, x >> y, x < y, u8.max x y, u8.sgn x, u8.abs x)

-- ==
-- entry: power
-- input { -3i16 3i16 } output { -27i16 }
-- input { 2i16 -1i16 } error: negative exponent -1
entry power (x: i16) (y: i16) = x ** y

-- ==
-- entry: bits
-- input { -8i8 } output { -4i8 124i8 7i8 5 0 3 1 -7i8 }
entry bits (x: i8) =
  (x >> 1, x i8.>>> 1, !x, i8.popc x, i8.clz x, i8.ctz x, i8.get_bit 7 x, i8.set_bit 0 x 1)

-- ==
-- entry: conversions
-- input { -1i8 255u8 3e9f64 } output { 255u16 255i16 255f32 3000000000u32 true 1f32 }
entry conversions (a: i8) (b: u8) (c: f64) =
  (u16.i8 a, i16.u8 b, f32.u8 b, u32.f64 c, bool.i8 a, f32.bool (b > 0))

-- ==
-- entry: limits
-- input { } output { -128i8 127i8 65535u16 -f32.inf 16 true }
entry limits = (i8.lowest, i8.highest, u16.highest, f32.lowest, f16.num_bits, f64.isnan f64.nan)

-- ==
-- entry: reals
-- input { 2.5f32 } output { 2f32 0.4f32 20f32 1075838976u32 1f32 3.5f32 -2.5f32 }
entry reals (x: f32) =
  ( f32.round x, f32.recip x, f32.ldexp x 3, f32.to_bits x, f32.sinpi x, f32.lerp 1 2 x
  , f32.set_bit 31 x 1 )

-- Every step rounds to half precision.
-- ==
-- entry: halves
-- input { 2048f16 } output { 0f16 26624u16 }
entry halves (x: f16) = (x + 1 - x, f16.to_bits x)

-- ==
-- entry: short_circuit
-- input { [1, 2] 5i64 } output { false true }
-- input { [1, 2] 1i64 } output { true true }
entry short_circuit (xs: []i32) (i: i64) =
  (i < length xs && xs[i] == 2, i >= length xs || xs[i] == 2)

-- ==
-- entry: totals
-- input { [3, -1, 4] } output { 6 -12 4 -1 }
-- input { empty([0]i32) } output { 0 1 -2147483648 2147483647 }
entry totals (xs: []i32) = (i32.sum xs, i32.product xs, i32.maximum xs, i32.minimum xs)

-- ==
-- entry: truncation
-- input { [-2.9f32, 70000f32, 3e9f32, f32.inf, f32.nan] }
-- output { [-2, 70000, -2147483648, 0, 0] [-2i16, 4464i16, 0i16, 0i16, 0i16] }
entry truncation (xs: []f32) = (map i32.f32 xs, map i16.f32 xs)

-- ==
-- entry: powers_of_constants
-- input { [0, 1, 7, 30, 31, 32, 1001] }
-- output { [1, 2, 128, 1073741824, -2147483648, 0, 0] [1, -1, -1, 1, -1, 1, -1] [1u8, 2, 128, 0, 0, 0, 0] }

entry powers_of_constants (ks: []i32) = (map (2 **) ks, map ((-1) **) ks, map (\k -> 2 ** u8.i32 k) ks)
