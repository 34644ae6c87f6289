-- Lanes that are switched off neither fault nor fail a check, and the first real failure is the one
-- that is reported.
-- ==
-- entry: guarded
-- input { [10, 20, 30] [2i64, 9000000000000, 0, -1, 1, 3, 2, -9000000000000, 0] }
-- output { [3, 0, 10, 0, 5, 0, 3, 0, 10] }

entry guarded (xs: []i32) = map (\i -> if i >= 0 && i < length xs then 100 / xs[i] else 0)

-- ==
-- entry: shifted
-- input { 3i64 [1, 2, 3, 4, 5, 6, 7, 8, 9] } error: Index \[9\] out of bounds
-- input { 0i64 [1, 2, 3, 4, 5, 6, 7, 8, 9] } output { [1, 4, 9, 16, 25, 36, 49, 64, 81] }

entry shifted [n] by (xs: [n]i32) = tabulate n (\i -> xs[i] * xs[i + by * (i / 4)])

-- Bytes are loaded whole while even the idle lanes lie in the array, and singly at its end.
-- ==
-- entry: prefixes
-- random input { [203]u8 } auto output

entry prefixes [n] (text: [n]u8) =
  tabulate n (\i -> loop j = 0 while i + j < n && i32.u8 text[i + j] * 3 > i32.i64 j * 40 do j + 1)

-- What was loaded is widened as it was then, although the array has changed since.
-- ==
-- entry: overwritten
-- random input { [67][5]i16 } auto output

entry overwritten [m] (rows: [][m]i16) =
  let total row =
    (loop (row, sum) = (copy row, 0) for k < 9 do
       let old = row[k % m]
       let row[k % m] = old * 3
       in (row, sum * 5 + i32.i16 old + i32.i16 row[0])).1
  in map total rows

-- ==
-- entry: divergent
-- random input { [203]u8 } auto output

def collatz (x: i64) =
  (loop (x, steps) = (x, 0i32) while x > 1 do (if x % 2 == 0 then x / 2 else 3 * x + 1, steps + 1)).1

entry divergent (xs: []u8) =
  let triangle x = loop sum = 0 for i < i64.u8 x % 13 do sum + i * i64.u8 xs[i]
  let kind x = match x % 4 case 0u8 -> 1.5 case 1 -> f64.sqrt (f64.u8 x) case _ -> -1
  in (map (i64.u8 >-> collatz) xs, map triangle xs, map kind xs)
