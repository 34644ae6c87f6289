-- The functions that the scripts and directives of tests/cli/literate call.
type shape = #dot | #box i32 (f32, bool)
type line = (i64, {sq: i64, row: [2]i64})
type position = (i64, i64)

entry add (x: i32) (y: i32) = x + y
entry halves (xs: []f32) = map (/ 2) xs
entry pick (xs: []i32) (i: i64) = xs[i]
entry same (xs: []i32) = xs
entry stamp (xs: *[]i32) = xs with [0] = 9
entry primes = [2i32, 3, 5]
entry table (n: i64) = tabulate n (\i -> (i, {sq = i * i, row = [i, i]}))
entry shapes (n: i32) : []shape = [#dot, #box (-n) (0.5, true)]
entry widths = map (\(s: shape) -> match s case #dot -> 0 case #box w _ -> w)
entry total (rows: [](i64, {sq: i64, row: [2]i64})) = i64.sum (map (.1.sq) rows)
entry named (rows: []line) = total rows
entry unnamed (n: i32) : [](#dot | #box i32 (f32, bool)) = shapes n
entry traced (x: i32) = #[trace(seen)] x

entry walk (colour: u32) (x: i64, y: i64) : ([][]u32, position) =
  (tabulate_2d 3 4 (\i j -> if (i, j) == (y, x) then colour else 0), (x + 1, y))
