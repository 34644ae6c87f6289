-- Each way in which lanes meet an array's layout, at sizes that fit no vector or tile.
-- ==
-- entry: records channels
-- random input { [5][71][3]i16 } auto output
-- random input { [0][2][3]i16 } auto output

entry records (a: [][][3]i16) = map (map (\p -> p[0] * p[2] - p[1])) a

entry channels [h] [w] (a: [h][w][3]i16) =
  tabulate_3d h (w - 1) 3 (\y x c -> a[y, x + 1, c] - a[y, x, c] * a[0, x, c])

-- ==
-- entry: product transposed rows
-- random input { [203][9]i32 [9][70]i32 } auto output
-- random input { [7][131]i32 [131][19]i32 } auto output
-- random input { [3][0]i32 [0][2]i32 } auto output

entry product (a: [][]i32) b =
  map (\row -> map (\column -> 1 + i32.maximum (map2 (^) row column)) (transpose b)) a

entry transposed (a: [][]i32) (b: [][]i32) =
  (map (map (+ 1)) (transpose a), copy (transpose (map (map i8.i32) b)), map reverse b)

entry rows [m] (a: [][m]i32) (b: [m][]i32) =
  let smooth row = loop row = copy row for i < m - 1 do row with [i + 1] = row[i + 1] - row[i] / 3
  in (map smooth a, map (scan (+) 0) (transpose b))

-- Short rows go to and from vectors by shuffles, whatever their length and type.
-- ==
-- entry: rows_of_8 rows_of_16 rows_of_3 rows_of_6 rows_of_5 squares
-- random input { [131][16]u8 } auto output
-- random input { [3][16]u8 } auto output

def mixed (x: u8) = loop x for k < 5 do x * 5 + u8.i32 k

entry rows_of_8 [n] (rows: [n][16]u8) =
  map (\r -> [r[7], mixed r[0], r[5], r[2] ^ r[3], r[4], r[1], r[6], 1])
      (unflatten (flatten rows :> [n * 2 * 8]u8))

entry rows_of_16 (rows: [][16]u8) = map (\r -> f64.u8 (mixed r[9]) / f64.u8 (r[15] | 1)) rows

entry rows_of_3 (rows: [][16]u8) = map (\r -> map f32.u8 [mixed r[0], r[3], r[14]]) rows

entry rows_of_6 (rows: [][16]u8) =
  map (\r -> let x = i16.u8 (mixed r[2]) in [x, x + 1, x * x, -x, 7, x >> 1]) rows

entry rows_of_5 (rows: [][16]u8) =
  map (\r -> let x = mixed r[1] in [x > 9, x > 99, x & 1 == 0, true, x < 200]) rows

entry squares (rows: [][16]u8) =
  map (\r -> let x = i64.u8 (mixed r[1]) in [[x, x << 40], [-x, i64.u8 r[8]]]) rows
