-- Numbers that go round a loop of kernels.

def smooth [n] (xs: [n]i64) = map2 (\a b -> (a + b) / 3) xs (rotate 1 xs)

-- Only kernels use `last` and `older`, and `sum` is the host's after the loop alone.
-- ==
-- entry: totals
-- input { 0 [9i64, 30, 60] } output { 0i64 [9i64, 30, 60] }
-- input { 3 [9i64, 30, 60] } output { 93i64 [43i64, 42, 41] }
entry totals (steps: i32) (xs: []i64) =
  let (sum, _, _, xs) =
    loop (sum, last, older, xs) = (0, 1, 2, xs) for _i < steps do
      let ys = smooth xs
      let top = i64.maximum ys
      in (sum + top, top, last, map (+ (last - older + 10)) ys)
  in (sum, xs)

-- The condition rests on two totals.
-- ==
-- entry: until
-- input { [9i64, 30, 60] } output { 4 }
entry until (xs: []i64) =
  let (trips, _, _) =
    loop (trips, goes_on, xs) = (0i32, true, xs) while goes_on do
      let ys = smooth xs
      let top = i64.maximum ys
      let zs = map (\y -> y - top / 8) ys
      in (trips + 1, top + i64.minimum zs > 7, zs)
  in trips

-- A size is the host's, and so is whatever it comes of.
-- ==
-- entry: sized
-- input { 3 [1i64, 2, 3] } output { 8i64 }
entry sized (steps: i32) (xs: []i64) =
  let (_, _, found) =
    loop (size, next, found) = (1, 2, 0) for _i < steps do
      (next, i64.maximum (map (+ size) xs), found + i64.sum (map (^ 1) (iota size)))
  in found
