-- Scans that feed scatters, and segmented ones, which threads total from the end of each part.
-- ==
-- entry: tuples parted three_ways skipping segments crossed heavy by_last shifted
-- random input { [9001]u32 } auto output
-- random input { [70]u32 } auto output
-- random input { [1]u32 } auto output

def rows (xs: []u32) = map (\x -> (x, u8.u32 x, f64.u32 x, x & 2 == 0)) xs

entry tuples (xs: []u32) = unzip4 (filter (\(x, _, _, _) -> x & 4 == 0) (rows xs))

entry parted (xs: []u32) =
  let (a, b) = partition (\(x, _, _, _) -> x % 3 == 0) (rows xs) in (unzip4 a, unzip4 b)

entry three_ways (xs: []u32) = partition2 (\x -> x % 5 == 0) (\x -> x & 1 == 0) xs

-- Some places lie beyond the end, and in one case all do.
entry skipping [n] (xs: [n]u32) =
  let places = map2 (\x k -> if x & 1 == 0 then k - 1 else -1) xs (scan (+) 0 (map (\x -> i64.u32 (x & 3) + 1) xs))
  in (scatter (replicate n 0) places xs, scatter (replicate (n / 100) 0f16) places (map (\x -> f16.u32 (x & 255)) xs))

def join (s, x: u32) (t, y) = (s || t, if t then y else x + y)

def segmented (usual_length: u32) (xs: []u32) =
  map (.1) (scan join (false, 0) (map (\x -> (x % usual_length == 0, x)) xs))

entry segments (xs: []u32) = map (\k -> opaque (segmented k xs)) [2, 30, 700, 1 << 30]

-- One scan of two folds, and a flag that resets nothing.
entry crossed (xs: []u32) =
  let noting (s, x: u32) (t, y) = (s || t, x * 1 + y)
  in (map2 (^) (segmented 3 xs) (segmented 900 xs),
      opaque (scan noting (false, 0) (opaque (map (\x -> (x & 7 == 0, x)) xs))) |> unzip)

entry heavy [n] (xs: [n]u32) =
  let far (x: u32) = loop x for _ < 9 do xs[i64.u32 x % n] ^ x / 3
  in (filter (\(x, _) -> far x & 1 == 0) (zip xs (iota n)) |> unzip, segmented 50 (opaque xs |> map far))

entry by_last [n] (xs: [n]u32) =
  let (odd, even) = unzip (scan (\(a, b) (c, d) -> (a + c, b + d)) (0, 0) (map (\x -> (i64.u32 (x & 1), i64.u32 (!x & 1))) xs))
  let places = map3 (\x o e -> i64.bool (x & 1 == 1) * o + i64.bool (x & 1 == 0) * (last odd + e) - 1) xs odd even
  in scatter (copy xs) places xs

entry shifted (xs: []u32) = (scan (+) 0 (map2 (-) xs (rotate (-3) xs)), map2 (^) (rotate 2 xs) (rotate (-1) xs))

-- Histograms that skip points, and whose keys come in runs.
-- ==
-- entry: sifted sifted_twice sorted
-- random input { [9001]u32 } auto output
-- random input { [3]u32 } auto output

entry sifted (xs: []u32) =
  let merge (n, m, odd) (k, l, other) = (n + k, u8.max m l, odd != other)
  let bins = map (\x -> if x & 6 == 0 then -1 else i64.u32 (x >> 4) % 40) xs
  in unzip3 (hist merge (0i64, 0, false) 37 bins (map (\x -> (1, u8.u32 x, x & 1 == 1)) xs))

entry sifted_twice (xs: []u32) =
  let counts bit = hist (+) 0 16 (map (\x -> if x & bit == 0 then -1 else i64.u32 (x * 77 >> 28)) xs) xs
  in (counts 1, counts 2)

entry sorted [n] (xs: [n]u32) =
  let bins = tabulate n (\i -> (i >> 6) + (i >> 9) * (i & 1) - 2)
  let merge (k, s, m) (l, t, o) = (k + l, s + t, u32.max m o)
  in unzip3 (hist merge (0i32, 0, 0) 100 bins (map (\x -> (1, x, x)) xs))
