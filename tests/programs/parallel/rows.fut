-- Maps with parallelism inside, which have several versions.

import "support"

-- ==
-- entry: normalise
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 0i64 }
-- input { 3i64 260i64 } output { 12664780388i64 }
-- input { 70i64 36i64 } output { 5810193432i64 }
-- input { 600i64 3i64 } output { 297103648i64 }
entry normalise (n: i64) (m: i64) : i64 =
  let scale row = let peak = i32.maximum row let ys = map (peak -) row in map (+ i32.sum ys) ys
  in digest_2d (map scale (matrix n m))

-- ==
-- entry: repeated_scan
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 3i64 }
-- input { 3i64 260i64 } output { 34823575172629i64 }
-- input { 70i64 36i64 } output { 1653572628700i64 }
-- input { 600i64 3i64 } output { 1182752747i64 }
entry repeated_scan (n: i64) (m: i64) : i64 =
  digest_2d (map (\row -> loop row for i < 3 do map (+ i) (reverse (scan (+) 0 row))) (matrix n m))

-- ==
-- entry: branch_by_row
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 0i64 }
-- input { 3i64 260i64 } output { 2515894156i64 }
-- input { 70i64 36i64 } output { 1763958712i64 }
-- input { 600i64 3i64 } output { 172060693i64 }
entry branch_by_row (n: i64) (m: i64) : i64 =
  let work row = if i32.sum row % 2 == 0 then scan (+) 0 row else row
  in digest_2d (map work (matrix n m))

-- ==
-- entry: sort_rows
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 0i64 }
-- input { 3i64 260i64 } output { 49356008i64 }
-- input { 70i64 36i64 } output { 161750820i64 }
-- input { 600i64 3i64 } output { 114343643i64 }
entry sort_rows (n: i64) (m: i64) : i64 =
  let split bit (row: [m]i32) =
    let ranks = scan (+) 0 (map (\x -> i64.i32 (1 - (x >> bit & 1))) row)
    let zeros = if m == 0 then 0 else ranks[m - 1]
    let place i x r = if x >> bit & 1 == 0 then r - 1 else zeros + i - r
    in scatter (copy row) (map3 place (iota m) row ranks) row
  in digest_2d (map (\row -> loop row for bit < 3 do split bit row) (matrix n m))

-- ==
-- entry: recurrence
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 0i64 }
-- input { 3i64 260i64 } output { -595877612041i64 }
-- input { 70i64 36i64 } output { 23731697796752i64 }
-- input { 600i64 3i64 } output { 686050222i64 }
entry recurrence (n: i64) (m: i64) : i64 =
  digest_2d (map (\row -> loop ys = copy row for i in 1..<i64.max 1 m do ys with [i] = ys[i] + 3 * ys[i - 1]) (matrix n m))

-- ==
-- entry: swapping_loop
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 0i64 }
-- input { 3i64 260i64 } output { 210626774i64 }
-- input { 70i64 36i64 } output { 442753832i64 }
-- input { 600i64 3i64 } output { 314082199i64 }
entry swapping_loop (n: i64) (m: i64) : i64 =
  digest_2d (map (\row -> (loop (a, b) = (row, rotate 1 row) for _round < i32.sum row % 4 do (b, map2 (+) a b)).1) (matrix n m))

-- ==
-- entry: nearest
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 1i64 }
-- input { 3i64 260i64 } output { 1560i64 }
-- input { 70i64 36i64 } output { 1532336314i64 }
-- input { 600i64 3i64 } output { 430780245i64 }
entry nearest (n: i64) (m: i64) : i64 =
  let centres = matrix 20 m
  let distance a b = i32.sum (map2 (\x y -> (x - y) * (x - y)) a b)
  in digest (map (\p -> i32.minimum (map (distance (map (+ 1) p)) centres)) (matrix n m))

-- ==
-- entry: three_levels
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 1404488i64 }
-- input { 3i64 260i64 } output { 13033371480900i64 }
-- input { 70i64 36i64 } output { 5965447504953i64 }
-- input { 600i64 3i64 } output { 369397774351i64 }
entry three_levels (n: i64) (m: i64) : i64 =
  digest_3d (map (map (\row -> let s = i32.sum row in map (* s) row)) (cube 2 n m))

-- ==
-- entry: triangles
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 0i64 }
-- input { 3i64 260i64 } output { 210655i64 }
-- input { 70i64 36i64 } output { 23018201i64 }
-- input { 600i64 3i64 } output { 51505283i64 }
entry triangles (n: i64) (m: i64) : i64 =
  digest (map (\row -> i32.sum (take (i64.i32 (i32.sum row) % (m + 1)) row)) (matrix n m))

-- ==
-- entry: ragged
-- input { 0i64 5i64 } output { 0i64 }
-- input { 3i64 0i64 } output { 0i64 }
-- input { 1i64 1i64 } output { 0i64 }
-- input { 3i64 260i64 } output { 40738628i64 }
-- input { 70i64 36i64 } output { 336956639i64 }
entry ragged (n: i64) (m: i64) : i64 =
  digest (map (\row -> i32.sum (scan (+) 0 (filter (> 500) row))) (matrix n m))

-- ==
-- entry: checked_tails
-- input { [3i64, 5i64] [1i64, 3i64] } output { [3i64, 7i64] }
-- input { [3i64, 2i64] [1i64, 3i64] } error: out of bounds
entry checked_tails = map2 (\n (start: i64) -> i64.sum (opaque (iota n))[start:])

-- ==
-- entry: corner_sums
-- input { [[1, 2, 3], [4, 5, 6], [7, 8, 9]] [0i64, 1i64, 3i64] } output { [45, 28, 0] }
entry corner_sums (a: [][]i32) = map (\(i: i64) -> i32.sum (flatten a[i:, i:]))

-- ==
-- entry: scratch_in_one_thread
-- input { 4i64 } output { [0, 1, 3, 6] }
entry scratch_in_one_thread (n: i64) : []i32 =
  let advance (sums: *[n]i32, out: *[n]i32) i =
    let sums[i] = sums[i - 1] + i32.i64 i in (sums, out with [i] = sums[i])
  in (loop state = (replicate n 0, replicate n 0) for i in 1..<n do advance state i).1

-- The filter's few points take turns in a loop on the host, and each writes to its own row.
-- ==
-- entry: filter_on_the_host
-- input { [1i64, 2i64, 3i64] [1i64, 2i64, 3i64, 4i64] } output { [2i64, 4i64, 4i64] }
entry filter_on_the_host (ks: []i64) (ns: []i64) =
  let twice_over n = i64.sum (flatten (transpose [replicate n 1, replicate n 1]))[1::2]
  in map (\k -> i64.sum (filter (\x -> x % 2 == 1 || x == k) (map (\n -> twice_over (n % (k + 1))) ns))) ks

-- Every thread of a block fails at once.
-- ==
-- entry: all_fail
-- input { 2i64 40i64 [1] } error: out of bounds
entry all_fail n m (table: []i32) =
  let rows = opaque (replicate n (replicate m 1))
  in map (\row -> let sum = i32.sum row in map (\x -> table[x + sum]) row) rows
