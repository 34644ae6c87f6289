-- Floats in lanes: rounding, extremes and conversions are exact, and library functions are close.
-- ==
-- entry: exact conversions
-- input { [0f32, -0.5, 2.5, -3.5, 1e10, -1e10, 3e9, 1e19, -1e30, 255.9, -129, 65536, 0.3,
--          f32.inf, -f32.inf, f32.nan, 7, -2147483648, 9223372036854775808] } auto output

entry exact (xs: []f32) =
  let each f = map (f32.to_bits <-< (\x -> if f32.isnan x then 1 else x) <-< f) xs
  in [ each f32.round, each f32.floor, each f32.ceil, each f32.trunc, each f32.abs, each f32.neg
     , each (f32.min 1), each (`f32.max` 1), each f32.sqrt, each (f32.copysign 2 <-< f32.max (-9)) ]

entry conversions (xs: []f32) =
  ( map i8.f32 xs, map u8.f32 xs, map i32.f32 xs, map u32.f32 xs, map i64.f32 xs, map u64.f32 xs
  , map (f64.f32 >-> i16.f64) xs, map (f32.to_bits >-> f64.u32) xs, map (u64.f32 >-> f32.u64) xs )

-- Small numbers go by way of i32, and a large one takes its neighbours with it.
-- ==
-- entry: longs
-- random input { [257]i64 } auto output

entry longs (seeds: []i64) =
  let xs = opaque (map2 (\i x -> x >> (if i < 128 then 32 - i / 48 else x & 63)) (indices seeds) seeds)
  let ys = opaque (map (\x -> f64.i64 x * 0.75) xs)
  let bits x = f32.to_bits (f32.i64 x) + 3 * f32.to_bits (f32.u64 (u64.i64 x))
  in ( map bits xs, map (\x -> f64.to_bits (f64.i64 x) + 3 * f64.to_bits (f64.u64 (u64.i64 x))) xs
     , map (\y -> i64.f64 y + 3 * i64.f32 (f32.f64 y) + 5 * i64.u32 (u32.f64 y)) ys
     , map (\y -> f64.(to_bits (floor y + 3 * ceil y + 5 * trunc y + 7 * round y))) ys )

-- Remainders are exact, also just below a multiple, and when the quotient is huge.
-- ==
-- entry: remainders
-- random input { [301]u32 [301]u32 } auto output

entry remainders (xs: []u32) (ys: []u32) =
  let bits x = if f32.isnan x then 1 else f32.to_bits x
  let each f = map2 (\x y -> bits (f (f32.from_bits x) (f32.from_bits y))) xs ys
  let near x y = let d = f32.u32 y / 7 in f32.from_bits (f32.to_bits (d * f32.u32 (x >> 12)) - (x & 1)) % d
  in ( each (%), each (\x _ -> x * 1e-40 % 0x1p-140), each (\_ y -> f32.sgn y % f32.inf + f32.sgn y * 6 % 3)
     , map2 (\x y -> bits (near x y)) xs ys
     , map2 (\x y -> f64.to_bits (f64.i32 (i32.u32 x) % (f64.u32 y / -1e9))) xs ys )

-- An integer just beyond the middle of two f32s must not round to that middle first.
-- ==
-- entry: rounded_once
-- input { [0x4000004000000001i64, 0x4000004000000000, -0x4000004000000001, 0x7fffffffffffffff, -1,
--          0x20000020000001, -0x10000010000001, -0x7fffff7fffffffff] } auto output

entry rounded_once = map (\x -> f32.to_bits (f32.i64 x) + 3 * f32.to_bits (f32.u64 (u64.i64 x)))

-- The sine and cosine of one angle are found together, with the same bits.
-- ==
-- entry: circle
-- random input { [301]u32 [301]u64 } auto output

entry circle (xs: []u32) (ys: []u64) =
  let both x = let (s, c) = (f32.sin x, f32.cos x) in if f32.isnan s then 1 else f32.to_bits s + 3 * f32.to_bits c
  let wide y = let (c, s) = (f64.cos y, f64.sin y) in if f64.isnan s then 1 else f64.to_bits s + 3 * f64.to_bits c
  in ( map (f32.from_bits >-> both) xs, map (\x -> both (f32.u32 x / 1e8 - 20)) xs
     , map (f64.from_bits >-> wide) ys, map (\y -> wide (f64.u64 y / 4e17 - 20)) ys )

-- ==
-- entry: library
-- random input { [77]f32 [77]f64 } auto output

entry library (xs: []f32) (ys: []f64) =
  ( map (\x -> f32.(exp x + log x * sin x - cos x + x ** 1.5 + tanh x + atan2 x 2 + gamma x)) xs
  , map (\y -> f64.(exp y + log y * sin y - cos y + 2 ** y + erf y + log1p y + y % 0.3)) ys )

-- An f16 has the same bits with the processor's conversions and without: ties go to even, at the
-- subnormals and at the overflow too, and a signalling NaN comes out quiet.
-- ==
-- entry: halves
-- input { [2049f32, 2051, -65519, 65520, 0x1p-25, 0x3p-25] [1u16, 0x7bff, 0x8400, 0x7c01] }
-- output { [0x6800u16, 0x6802, 0xfbff, 0x7c00, 0, 2] [0x33800000u32, 0x477fe000, 0xb8800000, 0x7fc02000] }

entry halves xs bits =
  (map (f16.f32 >-> f16.to_bits) xs, map (f16.from_bits >-> f32.f16 >-> f32.to_bits) bits)
