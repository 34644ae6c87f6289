-- Loops whose trips take views of their parameters, which go round without being copied.

-- ==
-- entry: flips
-- input { [1,2,3] 0i64 } output { [1,2,3] 0 }
-- input { [1,2,3] 3i64 } output { [3,2,1] 5 }
entry flips (xs: []i32) (k: i64) = loop (xs, total) = (xs, 0) for _i < k do (reverse xs, total + xs[0])

-- ==
-- entry: turns
-- input { [[1,2,3],[4,5,6]] 1i64 } output { [3,6,2,5,1,4] }
-- input { [[1,2,3],[4,5,6]] 2i64 } output { [6,5,4,3,2,1] }
entry turns (a: [][]i32) (k: i64) = flatten (loop a for _i < k do reverse (transpose a))

-- ==
-- entry: peels
-- input { [[1,2,3],[4,5,6],[7,8,9]] } output { 15 }
entry peels (a: [][]i32) = (loop (a, trace) = (a, 0) while length a > 0 do (a[1:, 1:], trace + a[0, 0])).1

-- ==
-- entry: trades
-- input { [1,2,3] [4,5,6] 3i64 } output { [6,5,4] [1,2,3] }
entry trades [n] (xs: [n]i32) (ys: [n]i32) (k: i64) = loop (xs, ys) for _i < k do (ys, reverse xs)

-- ==
-- entry: updates
-- input { [1,2,3,4] 3i64 } output { [4,2,2,0] }
entry updates [n] (xs: *[n]i32) (k: i64) =
  loop xs for i < k do let xs[i] = i32.i64 i in reverse xs

-- ==
-- entry: nested
-- input { [1,2,3,4,5,6,7,8] 2i64 } output { [3,4,5,6] }
entry nested (xs: []i32) (k: i64) = loop xs for _i < k do loop ys = reverse xs for _j < k do tail ys

-- ==
-- entry: in_rows
-- input { [[1,2,3],[4,5,6]] [3i64,4i64] } output { [[2,3,4],[6,7,8]] }
entry in_rows [n] (rows: [][n]i32) (ks: []i64) =
  map2 (\row k -> loop row for i < k do if i % 2 == 0 then reverse row else map (+ 1) row) rows ks

-- ==
-- entry: in_blocks
-- input { [[1,2,3],[4,5,6]] [7,8,9] 3i64 } output { [[9,8,7],[9,8,7]] [[9,17,24],[9,17,24]] }
-- input { [[1,2,3],[4,5,6]] [7,8,9] 2i64 } output { [[3,5,6],[6,11,15]] [[3,8,14],[6,17,32]] }
entry in_blocks [n] (rows: [][n]i32) (other: [n]i32) (k: i64) =
  let step row i = if i == 0 then reverse row else if i == 1 then scan (+) 0 row else reverse other
  in unzip (#[incremental_flattening(only_intra)]
            map (\row -> let last = loop row for i < k do step row i in (last, scan (+) 0 last)) rows)
