-- Sequential loops that read elements and pass on views. On a GPU each is a kernel of one thread.

-- ==
-- entry: flips
-- input { 1001i64 } output { 500500i64 1000i64 }
entry flips (n: i64) =
  let (xs, total) =
    loop (xs, total) = (opaque (iota n), 0) for i < n do
      (reverse xs, total + xs[if i % 2 == 0 then i else n - 1 - i])
  in (total, xs[0])

-- ==
-- entry: halves
-- input { [1, 2, 3, 4, 5, 6, 7] } output { 12 [7] }
-- input { empty([0]i32) } output { 0 empty([0]i32) }
entry halves (xs: []i32) =
  loop (total, xs) = (0, xs) while length xs > 1 do (total + xs[1], xs[2:])

-- ==
-- entry: turns
-- input { [[1, 2], [3, 4]] 3i64 } output { [[1, 3], [2, 4]] [2, 3, 2] }
entry turns [n] (a: [n][n]i32) (k: i64) =
  loop (a, seen) = (a, replicate k 0) for i < k do (transpose a, seen with [i] = a[0, 1])

-- The views depend on the elements.
-- ==
-- entry: hops
-- input { [2i64, 9, 1, 3, 9, 9, 0, 5] } output { 3 [0i64, 5] }
entry hops (xs: []i64) = loop (count, xs) = (0i32, xs) while xs[0] > 0 do (count + 1, xs[xs[0]:])
