-- Four f16s fill half of the narrowest register.
-- ==
-- random input { [37]f16 } auto output
def main (xs: []f16) = map (\x -> f32.f16 x * 3) xs

-- Each operation rounds to f16, for subnormals, infinities and NaN too.
-- ==
-- entry: computed converted
-- random input { [301]u16 [301]u16 } auto output

def bits (x: f16) = if f16.isnan x then 1 else f16.to_bits x

def each f (xs: []u16) ys = map2 (\x y -> f (f16.from_bits x) (f16.from_bits y)) xs ys

entry computed xs ys =
  let each f = each (\x y -> bits (f x y)) xs ys
  in [ each (\x y -> x * y + x), each (\x y -> f16.sqrt (f16.abs x) / y - 1)
     , each (\x y -> if x < y then f16.exp x else f16.max (-x) (f16.floor y))
     , each (\x y -> f16.fma x y x * y + f16.sin x * f16.cos x) ]

entry converted xs ys =
  ( each (\x y -> bits (f16.f32 (f32.f16 x * f32.f16 y))) xs ys
  , each (\x y -> bits (f16.f64 (f64.f16 x + f64.f16 y * 0x1.000001p-11) * x)) xs ys
  , each (\x y -> bits (f16.i32 (i32.f16 x * 3) + f16.i64 (i64.f16 y) + f16.bool (bool.f16 x))) xs ys )

-- ==
-- entry: folded
-- random input { [301]u8 } auto output

entry folded (xs: []u8) =
  let hs = opaque (map (\x -> f16.u8 (x & 3)) xs)
  in (f16.sum hs, f16.maximum hs, scan (+) 0 hs, filter (> 1) hs, loop hs for _i < 3 do map (* 1.1) hs)
