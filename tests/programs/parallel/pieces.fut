-- Folds and scatters of what a filter keeps, or of a concatenation, which is then never stored.
-- ==
-- entry: mean_kept in_order kept_bins also_returned updated_first joined joined_in_order joined_bins
-- random input { [301]i32 [77]i32 } auto output
-- random input { [0]i32 [5]i32 } auto output
-- random input { [0]i32 [0]i32 } auto output

def odd (x: i32) = x & 1 == 1

def compose (a: i32, b: i32) (c, d) = (a * c, b * c + d)

entry mean_kept xs (_: []i32) = let ys = filter odd xs in (i32.sum ys, length ys)

entry in_order xs (_: []i32) = reduce compose (1, 0) (map (\x -> (x, x >> 3)) (filter odd xs))

entry kept_bins xs (_: []i32) =
  let ys = filter (!= 0) (map (% 5) xs) in hist (+) 0 4 (map (\y -> i64.i32 (7 / y)) ys) ys

entry also_returned xs (_: []i32) = let ys = filter odd xs in (ys, i32.sum ys)

entry updated_first xs (_: []i32) =
  let xs = xs ++ [1]
  let ys = filter odd xs
  let xs[0] = 4
  in (xs, i32.sum ys)

entry joined (xs: []i32) ys =
  let zs = map (* 3) xs ++ [7] ++ ys in i32.sum (map2 (\z i -> z ^ i32.i64 i) zs (indices zs))

entry joined_in_order xs ys = reduce compose (1, 0) (map (\x -> (x | 1, x)) (xs ++ ys))

entry joined_bins (xs: []i32) ys =
  let zs = xs ++ ys in (i32.maximum zs, hist (+) 0 9 (map (\z -> i64.i32 (z % 11)) zs) zs)

-- ==
-- entry: interleaved
-- input { 6i64 [1, 2, 3] } output { [1, -1, 2, -2, 3, -3] }
-- input { 5i64 [1, 2, 3] } error: .

entry interleaved [m] (n: i64) (xs: [m]i32) =
  let places = map (* 2) (iota m) ++ map (\i -> 2 * i + 1) (iota m)
  in scatter (replicate n 0) (places :> [n]i64) (xs ++ map i32.neg xs :> [n]i32)

-- Folds that run in order never see their neutral element on the right.
-- ==
-- entry: mean_row
-- input { [[0, 1], [1, 2], [3, 4]] } output { 2 [2, 3] }

entry mean_row [m] (rows: [][m]i32) =
  let merge (n, a) (k, b) = (n + k, map2 (\x y -> (n * x + k * y) / (n + k)) a b)
  in reduce merge (0, replicate m 0) (map (\row -> (1, row)) (filter (\row -> odd row[0]) rows))

-- ==
-- entry: least_kept
-- input { [5, 2, 3] [0i64, 7, 1, 9] } output { 1i64 }

entry least_kept (xs: []i32) (places: []i64) =
  reduce (\i j -> if i >= 0 && xs[i] <= xs[j] then i else j) (-1) (filter (< length xs) places)
