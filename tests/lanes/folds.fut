-- Folds keep their order across lanes and threads, with or without a last, partial vector.
-- ==
-- entry: ordered mixed commutative compacted counted
-- random input { [0]u32 } auto output
-- random input { [5]u32 } auto output
-- random input { [128]u32 } auto output
-- random input { [1237]u32 } auto output

def compose (a: u32, b: u32) (c, d) = (a * c, b * c + d)

entry ordered (xs: []u32) =
  let lines = map (\x -> (x | 1, x >> 3)) xs
  in ((reduce compose (1, 0) lines).1, map (.1) (scan compose (1, 0) lines))

-- Values of several widths go through the same shuffles.
entry mixed (xs: []u32) =
  let join (s: bool, a: u8, x: u64) (t, b, y) = (s || t, if t then b else a + b, if t then y else x + y)
  let parts = map (\x -> (x & 31 == 0, u8.u32 x, u64.u32 x)) xs
  let shorts = map (\x -> (u16.u32 x | 1, u16.u32 (x >> 16))) xs
  in ( (\(_, a, x) -> u64.u8 a + 256 * x) (reduce join (false, 0, 0) parts)
     , map (\(s, a, x) -> u64.bool s + u64.u8 a + x) (scan join (false, 0, 0) parts)
     , (reduce (\(a, b) (c, d) -> (a * c, b * c + d)) (1, 0) shorts).1 )

entry commutative [n] (xs: [n]u32) =
  let least (a: u32, i: i64) (b, j) = if a < b || (a == b && i < j) then (a, i) else (b, j)
  in ((reduce_comm least (u32.highest, n) (zip (map (% 50) xs) (iota n))).1, u8.sum (map u8.u32 xs), all (> 9) xs)

entry compacted (xs: []u32) =
  (filter (\x -> x & 4 == 0) xs, filter (> 99) (map u8.u32 xs), scan (+) 0 (map (\x -> x % (x >> 20 | 1)) xs))

-- Few bins get a copy for each thread. Many are shared, through atomics or locks.
entry counted (xs: []u32) =
  let bins k = map (\x -> i64.u32 x % (k + 2) - 1) xs
  let pairs = hist (\(a, b) (c, d) -> (a + c, u32.max b d)) (0, 0) 3000 (bins 3000) (zip xs xs)
  in (hist (+) 0 7 (bins 7) xs, hist (+) 0 3001 (bins 3001) xs, hist (*) 1 2999 (bins 2999) xs, map (uncurry (^)) pairs)
