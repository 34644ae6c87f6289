-- Histograms and scatters, with each way of updating a bin.

import "support"

-- Some are out of bounds on either side.
def keys (n: i64) (bins: i64) = map (\x -> i64.i32 x % (bins + 2) - 1) (vector n)

-- ==
-- entry: native
-- input { 0i64 3i64 } output { 0i64 }
-- input { 50i64 0i64 } output { 0i64 }
-- input { 3000i64 7i64 } output { 4777826i64 }
-- input { 3000i64 900i64 } output { 164665455i64 }
entry native (n: i64) (bins: i64) : i64 =
  digest (hist (+) 0 bins (keys n bins) (vector n))

-- ==
-- entry: by_swapping
-- input { 0i64 3i64 } output { 6i64 }
-- input { 50i64 0i64 } output { 0i64 }
-- input { 3000i64 7i64 } output { -22325509320i64 }
-- input { 3000i64 900i64 } output { 15361143905234i64 }
entry by_swapping (n: i64) (bins: i64) : i64 =
  digest (hist (*) 1 bins (keys n bins) (map (| 1) (vector n)))

-- ==
-- entry: floats
-- input { 0i64 3i64 } output { 0i64 }
-- input { 50i64 0i64 } output { 0i64 }
-- input { 3000i64 7i64 } output { 4777826i64 }
-- input { 3000i64 900i64 } output { 164665455i64 }
entry floats (n: i64) (bins: i64) : i64 =
  digest (map i32.f64 (hist (+) 0 bins (keys n bins) (map f64.i32 (vector n))))

-- ==
-- entry: bytes
-- input { 0i64 3i64 } output { 0i64 }
-- input { 50i64 0i64 } output { 0i64 }
-- input { 3000i64 7i64 } output { 1634i64 }
-- input { 3000i64 900i64 } output { 14145647i64 }
entry bytes (n: i64) (bins: i64) : i64 =
  digest (map i32.u8 (hist (+) 0 bins (keys n bins) (map u8.i32 (vector n))))

-- ==
-- entry: pairs
-- input { 0i64 3i64 } output { 0i64 }
-- input { 50i64 0i64 } output { 0i64 }
-- input { 3000i64 7i64 } output { 18174i64 }
-- input { 3000i64 900i64 } output { 60250495i64 }
entry pairs (n: i64) (bins: i64) : i64 =
  let least (x, i) (y, j) = if x < y || (x == y && i < j) then (x, i) else (y, j)
  in hist least (9999, n) bins (keys n bins) (zip (vector n) (iota n)) |> map ((.1) >-> i32.i64) |> digest

-- ==
-- entry: rows
-- input { 0i64 3i64 } output { 0i64 }
-- input { 50i64 0i64 } output { 0i64 }
-- input { 3000i64 7i64 } output { 1680648824i64 }
-- input { 3000i64 900i64 } output { 3830533672i64 }
entry rows (n: i64) (bins: i64) : i64 =
  digest_2d (hist (map2 (+)) (replicate 20 0) bins (keys n bins) (matrix n 20))

-- ==
-- entry: one_for_each_row
-- input { 0i64 3i64 } output { 0i64 }
-- input { 50i64 0i64 } output { 0i64 }
-- input { 3000i64 7i64 } output { 39378280i64 }
-- input { 3000i64 900i64 } output { 553360430i64 }
entry one_for_each_row (n: i64) (bins: i64) : i64 =
  digest_2d (map (\r -> hist (+) 0 bins (keys n bins) r) (matrix 3 n))

-- ==
-- entry: reversal
-- input { 0i64 3i64 } output { 0i64 }
-- input { 50i64 0i64 } output { 651301i64 }
-- input { 3000i64 7i64 } output { 192199252i64 }
-- input { 3000i64 900i64 } output { 132154045i64 }
entry reversal (n: i64) (bins: i64) : i64 =
  digest (scatter (replicate n 1) (map (\i -> n - bins - i) (iota n)) (vector n))

-- Each component has its own atomic operation, or its own swap. The bins are staged, and not.
-- ==
-- entry: wide_components narrow_components extremes
-- input { 700i64 7i64 } output { true }
-- input { 700i64 901i64 } output { true }
def as_in_order [n] 'a (same: a -> a -> bool) (op: a -> a -> a) (ne: a) (start: []a) (xs: [n]a) =
  let bins = length start
  let is = keys n bins
  let in_order = loop ys = copy start for (i, x) in zip is xs do
                   if 0 <= i && i < bins then ys with [i] = copy (op ys[i] x) else ys
  in and (map2 same in_order (reduce_by_index (copy start) op ne is xs))

entry wide_components (n: i64) (bins: i64) =
  let op (a, b, c, d, e, f) (g, h, i, j, k, l) = (i64.min a g, i64.max b h, u64.min c i, u64.max d j, e ^ k, f | l)
  let ne = (i64.highest, i64.lowest, u64.highest, 0, 0, 0)
  let value x = let y = i64.i32 (x - 500) * 0x123456789 in (y, y, u64.i64 y, u64.i64 y, y, y & y >> 7)
  in as_in_order (==) op ne (replicate bins ne) (map value (vector n))

entry narrow_components (n: i64) (bins: i64) =
  let op (a, b, c, d) (e, f, g, h) = (a + e, i16.min b f, c || g, f16.max d h)
  let ne = (0, i16.highest, false, -f16.inf)
  let value x = (i8.i32 x, i16.i32 (x - 500), x % 5 == 0, f16.i32 (x - 900))
  in as_in_order (==) op ne (replicate bins ne) (map value (vector n))

-- Of either sign, with NaNs of either sign among the values and in the bins.
entry extremes (n: i64) (bins: i64) =
  let number x = if x % 4 == 0 then f32.from_bits (u32.i32 (x % 8) << 29 | 0x7fc00000) else f32.i32 (x - 300)
  let value x = let y = number x in (y, y, f64.f32 (-y), f64.f32 (-y))
  let op (a, b, c, d) (e, f, g, h) = (f32.min a e, f32.max b f, f64.min c g, f64.max d h)
  let equal x y = x == y || (f64.isnan x && f64.isnan y)
  let same (a, b, c, d) (e, f, g, h) = equal (f64.f32 a) (f64.f32 e) && equal (f64.f32 b) (f64.f32 f) && equal c g && equal d h
  in as_in_order same op (value 0) (map value (vector bins)) (map value (vector n))
     && as_in_order equal f64.max f64.nan (map (value >-> (.2)) (vector bins)) (map (value >-> (.2)) (vector n))
