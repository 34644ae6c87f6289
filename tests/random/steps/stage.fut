-- ==
-- entry: named_twice
-- input { 3i64 [1, 2, 3] } auto output

-- The tiles and their points have one name, and only the first of them is the dimension.
-- schedule: split(k, k, 2) stage(i, [k, k2])
entry named_twice [w] (n: i64) (a: [w]i32) =
  tabulate n (\x -> loop s = x for y < 40 do loop s for z < w do s * 3 + y + i64.i32 a[z])

-- ==
-- entry: negative_trips
-- input { 2i64 -3i64 -2i64 [[1, 2], [3, 4]] } output { [0, 1] }
-- input { 2i64 2i64 -2i64 [[1, 2], [3, 4]] } output { [0, 1] }
-- input { 2i64 2i64 2i64 [[1, 2], [3, 4]] } output { [58, 139] }

-- schedule: stage(i, [k, k2], [k2, k])
entry negative_trips (n: i64) (p: i64) (q: i64) (a: [][]i32) =
  tabulate n (\x -> loop s = i32.i64 x for y < p do loop s for z < q do s * 3 + a[y, z])
