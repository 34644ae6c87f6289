-- Results that must be exact. Each entry point says whether they are, since outputs have a tolerance.
-- ==
-- entry: whole
-- input { [2.0, 10.0, 3.0] } output { [true, true, true, true, true, true, true, true] }

-- ==
-- entry: narrowed
-- input { [2049.00001, -2049.00001, 2049.0, 2050.99999, 65519.99999] }
-- output { [2050, -2050, 2048, 2050, 65504] }

-- ==
-- entry: read
-- input { 2049.00001f16 } output { 2050 }

-- ==
-- entry: fused
-- input { 683f16 3f16 0.00001f16 } output { 2050 }

-- ==
-- entry: neighbours
-- input { [1f16, 0f16, -1f16] } output { [0x3c01u16, 1u16, 0xbbffu16] }

-- ==
-- entry: zeros
-- input { -0.0f32 } output { [0x80000000u32, 0u32] }

-- ==
-- entry: slopes
-- input { 0.25 } output { [2.221441, -2.221441, 6.283185, 1.5] }

entry whole (xs: [3]f64) =
  let (two, ten, three) = (xs[0], xs[1], xs[2])
  in f64.([ two ** ten == 1024, ten ** three == 1000, neg two ** three == -8, log10 (ten ** three) == 3
          , log2 (two ** ten) == ten, cbrt (three ** three) == three, sinpi three == 0
          , cospi (three / two) == 0
          ])

entry narrowed (xs: []f64) = map (f16.f64 >-> i32.f16) xs

entry read (x: f16) = i32.f16 x

entry fused (a: f16) (b: f16) (c: f16) = i32.f16 (f16.fma a b c)

entry neighbours (xs: []f16) = map (\x -> f16.to_bits (f16.nextafter x 2)) xs

entry zeros (x: f32) = map f32.to_bits [f32.min 0 x, f32.min x 0]

entry slopes (x: f64) =
  [jvp f64.sinpi x 1, vjp f64.cospi x 1, jvp f64.tanpi x 1, vjp (\x -> #[fast_math] x * x + x) x 1]
