-- On a CPU, folding a filter or a concatenation in pieces counts the start once, even if it is not
-- neutral. A GPU starts each thread from it.
-- ==
-- tags { no_opencl no_cuda no_hip }
-- entry: from_one joined_from_one
-- random input { [301]i32 [77]i32 } auto output
-- random input { [0]i32 [5]i32 } auto output
-- random input { [0]i32 [0]i32 } auto output

def odd (x: i32) = x & 1 == 1

entry from_one xs (_: []i32) = reduce (+) 1 (filter odd xs)

entry joined_from_one (xs: []i32) ys = reduce (+) 1 (xs ++ ys)

-- ==
-- entry: rows_kept rows_joined
-- input { [10, 20] [[0, 1], [1, 2], [3, 4]] } output { [14, 26] }

entry rows_kept [m] (start: [m]i32) (rows: [][m]i32) =
  reduce (map2 (+)) start (filter (\row -> odd row[0]) rows)

entry rows_joined [m] (start: [m]i32) (rows: [][m]i32) =
  reduce (map2 (+)) start (rows[1:2] ++ rows[2:])
