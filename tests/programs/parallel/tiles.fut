-- Maps that go through tiles, at sizes that leave some tiles partly empty.

import "support"

-- ==
-- entry: transposed
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { 44914i64 }
-- input { 36i64 40i64 } output { 90377457i64 }
-- input { 67i64 130i64 } output { 557929430i64 }
entry transposed (n: i64) (m: i64) : i64 =
  digest_2d (copy (transpose (matrix n m)))

-- ==
-- entry: plus_transpose
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { 33024i64 }
-- input { 36i64 40i64 } output { 233138i64 }
-- input { 67i64 130i64 } output { 1747637i64 }
entry plus_transpose (n: i64) (m: i64) : i64 =
  digest_3d (map2 (map2 (map2 (-))) (cube 2 n m) (map transpose (cube 2 m n)))

-- ==
-- entry: product
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { 585579178i64 }
-- input { 36i64 40i64 } output { 885196625216i64 }
-- input { 67i64 130i64 } output { 5441484482645i64 }
entry product (n: i64) (m: i64) : i64 =
  digest_2d (map (\r -> map (\c -> i32.sum (map2 (*) r c)) (transpose (matrix 19 m))) (matrix n 19))

-- ==
-- entry: shortest_paths
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { 70424i64 }
-- input { 36i64 40i64 } output { 113095336i64 }
entry shortest_paths (n: i64) (m: i64) : i64 =
  let through a b = map (\r -> map (\c -> 7 + i32.minimum (map2 (+) r c)) b) a
  in digest_3d (map2 through (cube 2 n 17) (cube 2 m 17))

-- ==
-- entry: product_by_loop
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { 138369581898i64 }
-- input { 36i64 40i64 } output { 46541870400571i64 }
entry product_by_loop (n: i64) (m: i64) : i64 =
  let (a, b) = (matrix n 9, matrix 9 m)
  in digest_2d (tabulate_2d n m (\i j -> loop sum = 1 for k < 9 do 3 * sum + a[i, k] * b[k, j] + i32.i64 k))

-- ==
-- entry: all_pairs
-- input { 0i64 70i64 } output { 0i64 }
-- input { 3i64 5i64 } output { 6074340144i64 }
-- input { 270i64 300i64 } output { 1252272435604i64 }
entry all_pairs (n: i64) (m: i64) : i64 =
  let others = vector m
  in digest (map (\x -> x + (reduce compose (1, 0) (map (\y -> step (x ^ y)) others)).1) (vector n))

-- ==
-- entry: nearest
-- input { 5i64 3i64 } output { 28i64 }
-- input { 67i64 70i64 } output { 69898i64 }
entry nearest (n: i64) (m: i64) : i64 =
  let distance r c = i32.sum (map2 (\x y -> (x - 2 * y) * (x - 2 * y)) r c)
  let closer (d, i) (e, j) = if e < d then (e, j) else (d, i)
  let centres = matrix m 19
  in digest (map (\r -> (reduce closer (i32.highest, -1) (zip (map (distance r) centres) (map i32.i64 (iota m)))).1) (matrix n 19))

-- ==
-- entry: convolved
-- input { 5i64 3i64 } output { 10223863102i64 }
-- input { 7i64 33i64 } output { 759911572567i64 }
entry convolved (n: i64) (m: i64) : i64 =
  let (image, filters) = (cube (2 * n + 1) n 5, cube m 3 5)
  let at y x (filter: [3][5]i32) = i32.sum (tabulate 3 (\i -> i32.sum (map2 (*) image[2 * y + i, x] filter[i])))
  in digest_3d (tabulate_2d n n (\y x -> map (at y x) filters))

-- ==
-- entry: flattened_windows
-- input { 5i64 3i64 } output { 9474774020i64 }
-- input { 7i64 33i64 } output { 608600385464i64 }
entry flattened_windows (n: i64) (m: i64) : i64 =
  let (image, filters) = (matrix (n + 2) (n + 3), cube m 3 4)
  let at y x filter = i32.sum (map2 (*) (flatten (image[y:y + 3, x:x + 4] :> [3][4]i32)) (flatten filter))
  in digest_3d (tabulate_2d n n (\y x -> map (at y x) filters))

-- Rows of a constant width that is short of a tile's.
-- ==
-- entry: recurrent
-- input { 33i64 0i64 } output { 78073994i64 }
-- input { 67i64 2i64 } output { 1603194i64 }
entry recurrent (n: i64) (steps: i64) : i64 =
  let weights = matrix 20 20
  let next state = map (\w -> i32.sum (map2 (*) state w) % 11) weights
  in digest_2d (map (\r -> map (* 2) (loop state = map (+ 1) r for _ < steps do next state)) (matrix n 20))

-- ==
-- entry: gathered
-- input { 40i64 0i64 } output { 1065442961069i64 }
-- input { 40i64 1i64 } error: out of bounds
entry gathered (n: i64) (shift: i64) : i64 =
  let (a, b) = (matrix n 20, matrix 20 n)
  in digest_2d (tabulate_2d n n (\i j -> i32.sum (tabulate 20 (\k -> a[i, (k * i) % 20 + shift] * b[k, j]))))

-- ==
-- entry: clamped
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { 585765i64 }
-- input { 36i64 40i64 } output { 990321228i64 }
-- input { 67i64 130i64 } output { 6137902338i64 }
-- input { 21i64 64i64 } output { 913981470i64 }
entry clamped (n: i64) (m: i64) : i64 =
  let grid = matrix n m
  let at i j = grid[i64.max 0 (i64.min (n - 1) i), i64.max 0 (i64.min (m - 1) j)]
  in digest_2d (tabulate_2d n m (\i j -> at (i - 1) j + 2 * at (i + 2) j + 3 * at i (j - 1) + 5 * at i (j + 1)))

-- ==
-- entry: wrapped
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { -11029i64 }
-- input { 36i64 40i64 } output { -52793i64 }
-- input { 67i64 130i64 } output { -461011i64 }
entry wrapped (n: i64) (m: i64) : i64 =
  let xs = vector (n * m)
  in digest (map3 (\a b c -> a - 2 * b + c) (rotate (-1) xs) xs (rotate 3 xs))

-- ==
-- entry: guarded
-- input { 0i64 4i64 } output { 0i64 }
-- input { 5i64 3i64 } output { -27534i64 }
-- input { 36i64 40i64 } output { -298500i64 }
-- input { 67i64 130i64 } output { 411785i64 }
entry guarded (n: i64) (m: i64) : i64 =
  let grid = matrix n m
  let inner i j = if i == 0 || j >= m - 1 || 1 > j then 9 else grid[i - 1, j + 1] - grid[i, j - 1]
  in digest_2d (tabulate_2d n m inner)

-- ==
-- entry: divided
-- input { 5i64 3i64 } output { 1017i64 }
-- input { 36i64 40i64 } output { 12498741i64 }
-- input { 67i64 130i64 } output { 177668823i64 }
entry divided (n: i64) (m: i64) : i64 =
  let mix i x = i / m + i % m + (x - 500) / n + (x - 500) % n + (x - 500) / -m + i64.u64 (u64.i64 (-x) % u64.i64 n)
  in digest (map2 (\i x -> i32.i64 (mix i (i64.i32 x))) (iota (n * m)) (vector (n * m)))
