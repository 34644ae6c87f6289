-- What runs twice holds a sum whose value depends on the order. Whichever way it goes, every slot of
-- the result is written, and by its own element.

def table (n: i64) (m: i64) =
  opaque (tabulate_2d n m (\_ j -> if j == 0 then 1e9f32 else if j == m - 1 then -1e9 else 1))

def is_heavy (row: []f32) = f32.sum row > 0

def ascends [n] (xs: [n]i64) = all (\i -> i == 0 || xs[i - 1] < xs[i]) (iota n)

-- ==
-- entry: filtered parted joined
-- input { 300i64 7i64 } output { true }
-- input { 40i64 65i64 } output { true }
entry filtered n m =
  let (rows, places) = unzip (filter ((.0) >-> is_heavy) (zip (table n m) (iota n)))
  in ascends places && all (\row -> row[0] == 1e9) rows

entry parted n m =
  let (heavy, light) = partition ((.0) >-> is_heavy) (zip (table n m) (iota n))
  in i64.sum (map (.1) heavy) + i64.sum (map (.1) light) == n * (n - 1) / 2

-- Each row's mean lies within a rounding of all its elements, so a row is kept whole or not at all.
entry joined n (m: i64) =
  let rows = opaque (tabulate_2d n m (\i _ -> 0.1 * f32.i64 (i + 1)))
  let (lengths, _, offsets, flat) = flatmap' (\row -> filter (> f32.sum row / f32.i64 m) row) rows
  in all (\i -> all (\j -> flat[offsets[i] + j] == rows[i, 0]) (iota lengths[i])) (iota n)
