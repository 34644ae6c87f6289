-- Reductions that pick one element, and so skip the vectors that cannot change the pick.
-- ==
-- entry: first_least last_greatest by_two_keys
-- random input { [1003]i8 } auto output
-- input { [9i8, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9] } auto output
-- input { empty([0]i8) } auto output

entry first_least (xs: []i8) =
  let pick (x, i) (y, j) = if x < y then (x, i) else if y < x then (y, j) else (x, i64.min i j)
  in reduce_comm pick (f32.inf, i64.highest) (zip (map f32.i8 xs) (indices xs))

entry last_greatest (xs: []i8) =
  reduce (\a b -> if b.0 >= a.0 then b else a) (-200, -1) (zip (map i32.i8 xs) (indices xs))

entry by_two_keys (xs: []i8) =
  let pick (a, b, i) (c, d, j) = if a < c || (a == c && b <= d) then (a, b, i) else (c, d, j)
  in reduce pick (9i8, 9i8, -1) (map2 (\x i -> (x & 3, x >> 5, i)) xs (indices xs))
