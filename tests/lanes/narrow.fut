-- Integers that were widened give the same results where their lanes stay narrow.
-- ==
-- entry: pixels
-- random input { [133]u8 [133]i8 } auto output
-- input { [0u8, 255, 255, 0, 128] [-128i8, 127, -128, 127, -1] } auto output

entry pixels (as: []u8) (bs: []i8) =
  let each f = map2 (\a b -> u8.i32 (f (i32.u8 a) (i32.i8 b))) as bs
  in [ each (\a b -> (3 * a + b + 2) >> 2), each (\a b -> i32.max 0 (i32.min 255 (a + 2 * b)))
     , each (\a b -> i32.abs b + (a * a) / 255), each (\a b -> (a * 257 + b) >> 9)
     , each (\a b -> if a * 200 < 40000 && a > b then a << 9 >> 8 else b i32.>>> 7) ]

-- What they are compared with may be too large for them.
-- ==
-- entry: compared
-- input { [0, -1, 1, -2147483648, 2147483647, 255, 7, -7, 128]
--         [0i64, -1, 255, 256, 2147483647, 2147483648, -2147483648, -2147483649, 4294967295, 4294967296] }
-- auto output

entry compared (xs: []i32) (ns: []i64) =
  let tests n x =
    i32.bool (x < n) + 2 * i32.bool (x <= n) + 4 * i32.bool (n < x) + 8 * i32.bool (n <= x)
    + 16 * i32.bool (x == n) + 32 * i32.bool (u64.i64 x < u64.i64 n)
  let ways n x = tests n (i64.i32 x) + 64 * tests n (i64.u32 (u32.i32 x)) + 4096 * tests n (i64.u8 (u8.i32 x))
  in loop sums = map (const 0) xs for n in ns do map2 (\sum x -> 31 * sum + ways n x) sums xs

-- ==
-- entry: looked_up
-- input { [4f32, 9, 16] [2, 0, 1, 1, 0, 2, 2, 1, 0] } output { [4f32, 2, 3, 3, 2, 4, 4, 3, 2] }
-- input { [4f32, 9, 16] [2, 0, 1, 1, 0, -2147483648, 2, 1, 0] } error: Index \[-2147483648\] out

entry looked_up (table: []f32) = map (\(i: i32) -> f32.sqrt table[i])

-- Sums of products and of flags have instructions of their own.
-- ==
-- entry: dots
-- random input { [133]i16 [133]i16 } auto output
-- input { [-32768i16, -32768, -32768, -32768] [-32768i16, -32768, -32768, -32768] } auto output

entry dots (xs: []i16) (ys: []i16) =
  let (as, bs) = opaque (map u8.i16 xs, map i8.i16 ys)
  in ( i32.sum (map2 (\x y -> i32.i16 x * i32.i16 y) xs ys)
     , i32.sum (map2 (\a b -> i32.u8 a * i32.i8 b) as bs)
     , i32.sum (map (\a -> i32.u8 a * i32.u8 a) as), i32.sum (map (\b -> i32.i8 b * -128) bs)
     , i32.sum (map2 (\x y -> i32.u16 (u16.i16 x) * i32.i16 y) xs ys) )

-- ==
-- entry: counts
-- random input { [3]i16 } auto output
-- random input { [1237]i16 } auto output

entry counts (xs: []i16) =
  ( i64.sum (map (\x -> i64.bool (x > 0)) xs), u8.sum (map (\x -> if f64.i16 x < 2e4 then 1 else 0) xs)
  , scan (+) 0 (map (\x -> i64.bool (x & 1 == 0)) xs) )

-- More is kept than a packer holds, of each width.
-- ==
-- entry: packed
-- random input { [3001]i64 } auto output

entry packed (xs: []i64) =
  let kept f = filter (\(_, keep) -> keep) (opaque (map (\x -> (f x, x >> 9 & 3 != 0)) xs)) |> map (.0)
  in (filter (> 0) xs, filter (> 9) (opaque (map u8.i64 xs)), filter (> 0) (opaque (map i16.i64 xs)), kept f32.i64)

-- What lies beyond the elements that are kept stays as it was.
-- ==
-- entry: packed_over
-- random input { [301]i32 } auto output

entry packed_over (xs: []i32) =
  let counts = scan (+) 0 (map (\x -> i64.bool (x > 0)) xs)
  in scatter (map (+ 1) xs) (map2 (\x count -> if x > 0 then count - 1 else -1) xs counts) xs
