-- gcc's own vectoriser meets these: gcc 12 gives a 16-bit high product the wrong sign.
-- ==
-- entry: of_i16 of_u16
-- random input { [70]i16 [70]i16 } auto output

entry of_i16 (xs: []i16) (ys: []i16) =
  ( map2 (\x y -> i16.mul_hi (x - y) 16384) xs ys
  , map2 (\x y -> i16.mul_hi (x - y) 12345) xs ys
  , map2 (\x y -> i16.mul_hi (x - y) (-3)) xs ys
  , map2 i16.mul_hi xs ys
  )

entry of_u16 (xs: []i16) (ys: []i16) =
  ( map2 (\x y -> u16.mul_hi (u16.i16 (x - y)) 16384) xs ys
  , map2 (\x y -> u16.mul_hi (u16.i16 (x - y)) 54321) xs ys
  , map2 (\x y -> u16.mul_hi (u16.i16 x) (u16.i16 y)) xs ys
  )
