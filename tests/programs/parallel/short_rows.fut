-- Short arrays of a fixed size, which become numbers.
-- ==
-- entry: orbits sums products swapped counted rows_chosen
-- random input { [37][3]i32 } auto output
-- input { empty([0][3]i32) } auto output

def dot (a: [3]i32) (b: [3]i32) = i32.sum (map2 (*) a b)

entry orbits (ps: [][3]i32) =
  let step p = let q = map (+ dot p p) p in if q[2] < 0 then q else [q[1], q[2], q[0]]
  in map (\p -> loop p for _ < 9 do step p) ps

entry sums (ps: [][3]i32) =
  (reduce (map2 (+)) [0, 0, 0] ps, reduce (map2 i32.max) (replicate 3 i32.lowest) ps)

entry products (ps: [][3]i32) =
  let times (a: [2][2]i32) (b: [2][2]i32) =
    map (\row -> map (\column -> i32.sum (map2 (*) row column)) (transpose b)) a
  in scan times [[1, 0], [0, 1]] (map (\p -> [[p[0], p[1]], [p[2], 1]]) ps)

entry swapped (ps: [][3]i32) =
  map (\p -> (loop (a, b) = (copy p, map (+ 1) p) for i < p[0] & 7 do (b, a with [i % 3] = b[1])).0) ps

entry counted (ps: [][3]i32) =
  let bump (counts: *[4]i32) x = counts with [x & 3] = counts[x & 3] + 1
  in map (\p -> loop counts = replicate 4 0 for k < 11 do bump counts (p[k % 3] >> k)) ps

entry rows_chosen (ps: [][3]i32) =
  map (\p -> (replicate 3 p with [p[0] % 3] = [1, 2, 3]) with [1] = reverse p) ps

-- An index that picks among numbers is still checked.
-- ==
-- entry: picked
-- input { [0i64, 2i64, 1i64] } output { [1i64, 9i64, 3i64] }
-- input { [0i64, 3i64, 1i64] } error: Index \[3\] out of bounds

entry picked (is: []i64) = map (\i -> let row = [i + 1, i + 2, i + 7] in row[i]) is
