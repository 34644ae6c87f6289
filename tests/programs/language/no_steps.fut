-- Invariant work is not done for a loop or map that takes no steps.
-- The operand of a section is computed first, so only compiled code skips that.
-- ==
-- entry: from_loop
-- input { 0i64 1000000000000000i64 } output { 0i64 }

-- ==
-- entry: from_map
-- compiled input { empty([0]i64) 1000000000000000i64 } output { empty([0]i64) }

def churn (steps: i64) = loop x = 0 for j < steps do x * x + j

entry from_loop (k: i64) (steps: i64) : i64 = loop total = 0 for _i < k do total + churn steps

entry from_map (xs: []i64) (steps: i64) = map (+ churn steps) xs

-- ==
-- entry: from_while from_inner_loop from_arm from_sum from_operator large_array large_rows varying_size
-- input { 0i64 1000000000000000i64 } output { 0i64 }

entry from_while (k: i64) steps = loop total = 0 while total < k do total + churn steps

entry from_inner_loop (k: i64) steps =
  loop total = 0 for _i < k + 3 do loop total for _j < k do total + churn steps

entry from_arm (k: i64) steps = i64.sum (tabulate (k + 20) (\i -> if i < k then churn steps else 0))

entry from_sum k steps = i64.sum (tabulate k (\i -> i + i64.sum (map (\j -> j ^ j * j) (iota (i64.max 0 steps)))))

entry from_operator k steps = reduce (\a b -> i64.min (a + b) (churn steps)) 0 (iota k)

def squares (m: i64) = scan (+) 0 (iota (i64.max 1 m))

entry large_array (k: i64) m = loop total = 0 for i < k do total + (squares m)[i]

entry large_rows k m = i64.sum (tabulate k (\i -> i64.sum (map (i64.min i) (squares m))))

entry varying_size (k: i64) m =
  loop total = 0 for i < k do total + (filter (> 0) (squares m))[i]

-- ==
-- entry: large_array
-- input { 3i64 5i64 } output { 4i64 }

-- ==
-- entry: large_rows
-- input { 3i64 5i64 } output { 11i64 }

-- ==
-- entry: varying_size
-- input { 3i64 5i64 } output { 10i64 }

-- ==
-- entry: from_inner_loop
-- input { 2i64 4i64 } output { 120i64 }

-- ==
-- entry: from_while
-- input { 30i64 4i64 } output { 36i64 }

-- ==
-- entry: from_rows endless
-- compiled input { empty([2][0]i64) 1000000000000000i64 } output { empty([2][0]i64) }

entry from_rows (rows: [][]i64) steps = map (map (+ (1 + churn steps))) rows

entry endless (rows: [][]i64) (x: i64) = map (map (+ (loop x while x % 2 == 0 do x + 2))) rows

-- ==
-- entry: from_map
-- input { [1i64, 2i64] 4i64 } output { [13i64, 14i64] }
