-- Indices that follow no pattern. Idle lanes hold ones that are far out of bounds.
-- ==
-- entry: tables guarded own
-- random input { [37]i8 [11][5]f64 [301]i64 } auto output
-- random input { [1]i8 [1][1]f64 [3]i64 } auto output

entry tables [n] [h] [w] (a: [n]i8) (b: [h][w]f64) (is: []i64) =
  let flags = opaque (map (> 0) a)
  in unzip3 (map (\i -> (a[i % n], flags[(i >> 8) % n], b[i % h, (i >> 8) % w])) is)

entry guarded [n] [h] [w] (a: [n]i8) (b: [h][w]f64) (is: []i64) =
  let narrowed i = if i % 3 == 0 then (i >> 8) % n else i
  let fetch i = if i >= 0 && i < n then b[h - 1, i64.i8 a[i] % w] else -1
  in map (narrowed >-> fetch) is

def walk [n] (a: [n]i8) (i: i64) =
  let marks = loop marks = copy a for k < 20 do marks with [k % n] = i8.i64 (i >> k)
  in loop at = i % n for _k < 5 do (at + i64.i8 marks[at]) % n

entry own a (_: [][]f64) (is: []i64) = map (walk a) is

-- With few rows, each one's threads are handed a vector that was made ahead of them.
-- ==
-- entry: own_in_rows
-- random input { [37]i8 [2][301]i64 } auto output

entry own_in_rows a (iss: [][]i64) = map (\is -> map (\i -> walk a (i ^ is[0])) is) iss

-- Nothing is read from an empty array while no lane asks.
-- ==
-- entry: unasked
-- input { empty([0]f32) [3i64, -1i64, 0i64, 9i64, 1i64] } output { [7f32, 7, 7, 7, 7] }
-- input { [16f32, 81] [3i64, -1i64, 0i64, 9i64, 1i64] } output { [7f32, 7, 2, 7, 3] }

def root = f32.sqrt >-> f32.sqrt

entry unasked a = map (\i -> root (if i >= 0 && i < length a then a[i] else 2401))

-- ==
-- entry: checked
-- input { [4f32, 5] [1i64, 0i64, 1i64, 0i64, 1i64, 0i64, 1i64, 0i64, 1000000000000i64, 1i64] }
-- error: Index \[1000000000000\] out of bounds

entry checked (a: []f32) = map (\(i: i64) -> root a[i])

-- Each lane updates an array of its own at an index of its own, also where lanes have parted.
-- ==
-- entry: marked
-- random input { [20][24]f32 [70][24]f32 [70]u8 } auto output

entry marked [k] [d] (ws: [k][d]f32) (xss: [][d]f32) (marks: []u8) =
  let mark xs at =
    let scores = map (\w -> f32.sum (map2 (*) w xs)) ws with [i64.u8 at % k] = 0
    in f32.sum scores + if at > 99 then f32.sum (copy xs with [i64.u8 at % d] = 9) else scores[0]
  in map2 mark xss marks
