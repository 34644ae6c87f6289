-- Values that are, or must not be, built in the array that they become part of.
-- ==
-- entry: shift
-- input { [1i64,2i64,3i64,4i64,5i64,6i64] 3i64 } output { [7i64,2i64,4i64,6i64,5i64,6i64] }

-- ==
-- entry: swap
-- input { [1i64,2i64,3i64,4i64] 2i64 } output { [103i64,104i64,101i64,102i64] }

-- ==
-- entry: late
-- input { [1i64,2i64,3i64] 9i64 } output { [1000i64,2i64,3i64] [2i64,3i64,4i64,9i64,0i64,0i64] }

entry shift (r: *[]i64) (m: i64) = r with [0:1 + m] = [7] ++ map (* 2) r[:m]

entry swap (r: *[]i64) (m: i64) = r with [0:m + m] = map (+ 100) r[m:m + m] ++ map (+ 100) r[:m]

entry late (r: *[]i64) (m: i64) =
  let t = map (+ 1) r ++ [m]
  let r[0] = 1000
  let d = replicate (length r + 3) 0
  in (r, d with [:length t] = t)

-- ==
-- entry: nested
-- input { [1i64,2i64,3i64,4i64,5i64,6i64] 2i64 } output { [0i64,10i64,20i64,-1i64,-2i64,6i64] }
entry nested (r: *[]i64) (m: i64) =
  r with [:1 + (m + m)] = [0] ++ (map (* 10) r[:m] ++ map i64.neg r[:m])

-- ==
-- entry: moved
-- input { [1i64,2i64,3i64,4i64,5i64,6i64] } output { [5i64,6i64,0i64,4i64,5i64,6i64] }
entry moved (r: *[]i64) = r with [:3] = (r[4:6] ++ [0] :> [3]i64)

-- ==
-- entry: from_previous_row
-- input { [[1,2,3],[0,0,0],[0,0,0]] } output { [[1,2,3],[4,5,6],[7,8,9]] }
entry from_previous_row [n] [m] (a: *[n][m]i32) =
  loop a for i < n - 1 do a with [i + 1] = map (+ 3) a[i]

-- ==
-- entry: from_any_row
-- input { [[1,2,3],[4,5,6]] 0i64 1i64 } output { [[7,6,5],[4,5,6]] }
-- input { [[1,2,3],[4,5,6]] 1i64 1i64 } output { [[1,2,3],[7,6,5]] }
entry from_any_row (a: *[][]i32) (i: i64) (j: i64) = a with [i] = map (+ 1) (reverse a[j])

-- ==
-- entry: from_column
-- input { [[1,2,3],[4,5,6],[7,8,9]] } output { [[1,2,3],[4,5,6],[10,7,4]] }
entry from_column [n] (a: *[n][n]i32) = a with [2] = map (+ 1) (reverse a[:, 2])

-- ==
-- entry: upper_half
-- input { [1,2,3,4,5,6] 3i64 } output { [1,2,3,30,20,10] }
entry upper_half (r: *[]i32) (m: i64) = r with [m:m + m] = tabulate (m + m - m) (\i -> 10 * r[m - 1 - i])
