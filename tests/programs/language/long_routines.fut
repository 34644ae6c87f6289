-- Routines so long that their loops are cut out as pieces. Numbers, blocks, small private arrays
-- and failures all cross the cuts.

def stage [n] (k: i64) (xs: [n]i64, sum: i64) : ([n]i64, i64) =
  let (ys, _) =
    loop (ys, i) = (xs, 0) while i < k % 3 do
      (map (\j -> ys[(j + k) % n] + j) (iota n), i + 1)
  let small = loop small = [sum, k, 1] for y in ys do [small[1], small[2] + y, small[0]]
  in (ys, i64.sum small + ys[k % 7])

def stages xs sum = #[unroll] loop state = (xs, sum) for k < 12 do stage k state

-- ==
-- entry: once
-- input { [3i64, 1, 4, 1, 5, 9, 2] } output { [47i64, 42i64, 40i64, 32i64, 35i64, 43i64, 38i64] 2084i64 }
-- input { [3i64, 1, 4, 1, 5] } error: out of bounds
entry once (xs: []i64) = stages xs 0

-- ==
-- entry: often
-- input { [3i64, 1, 4, 1, 5, 9, 2] } output { [118i64, 112i64, 107i64, 106i64, 110i64, 115i64, 113i64] 16641i64 }
-- input { [3i64, 1, 4, 1, 5] } error: out of bounds
entry often (xs: []i64) = loop (xs, sum) = (xs, 0) for _i < xs[0] do stages xs sum
