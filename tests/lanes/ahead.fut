-- Work that is done ahead of the loop or nest that uses it.
-- ==
-- entry: compensated nearest tabled in_rows
-- random input { [301][7]f32 } auto output
-- random input { [2][1]f32 } auto output
-- random input { [0][7]f32 } auto output

entry compensated (xs: [][]f32) =
  (loop (s, c) = (0f32, 0f32) for x in flatten xs do
     let y = f32.exp (f32.sin x) - c in (s + y, (s + y - s) - y)).0

entry nearest [n] (xs: [n][]f32) =
  let distance a b = f32.sqrt (loop s = 0 for (x, y) in zip a b do s + (x - y) * (x - y))
  let best q =
    loop best = replicate 5 f32.inf for i < i32.i64 n do
      let d = distance q xs[i]
      in if d > best[4] || d == 0 then best else best with [i % 5] = d
  in map (best >-> f32.minimum >-> f32.min 9) xs[:n / 50]

entry tabled [m] (xs: [][m]f32) =
  map (\row -> f32.sum (map2 (\x k -> x * f32.cos (f32.i64 k * 0.3)) row (iota m))) xs

entry in_rows [n] (xs: [n][]f32) =
  map (\row -> loop s = f32.sum row for k < i32.i64 n do s * 0.5 + f32.log (f32.i32 k + 1)) xs

-- Past the table's end, and past a tile's.
-- ==
-- entry: long_table long_loop
-- input { 8300i64 } auto output

entry long_table (n: i64) =
  tabulate_2d 3 n (\i j -> f32.i64 i + f32.exp (f32.i64 j / f32.i64 n)) |> \a -> a[:, ::83]

entry long_loop (n: i64) = loop s = 0f64 for i < n do s / 2 + f64.cos (f64.i64 i)

-- ==
-- entry: checked
-- input { [1f32, 2, 3] 20i64 } error: Index \[3\] out of bounds

entry checked (xs: []f32) (n: i64) = loop s = 0 for i < n do s / 2 + f32.exp (f32.sin xs[i])
