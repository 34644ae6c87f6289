-- For tests/cli/profiles, which knows the lines and the bytes of these statements.
#[noinline] def doubled (xs: []f32) = map (* 2) xs

def depth (n: i64) (xs: []f32) : f32 =
  if n == 0 then 0 else loop total = 0 for _i < length xs / 2 do total + depth (n - 1) xs

entry steps (k: i64) (xs: []f32) =
  loop xs for _i < k do
    let total = f32.sum xs
    let shares = map (/ total) xs
    in map (+ 1) shares

entry product [n] [m] (a: [n][m]f64) (x: [m]f64) = map (\row -> f64.sum (map2 (*) row x)) a
entry picked (table: [][]i32) (r: i64) (is: []i64) = map (\i -> table[r, i]) is
entry called (rows: [][]f32) = (doubled rows[0], map doubled rows)
entry recursive (n: i64) (xs: []f32) = depth n xs
entry in_place (xs: *[]i16) = loop xs for i < length xs - 1 do xs with [i + 1] = xs[i] * 3
entry failing (k: i64) (xs: []f32) = loop ys = xs for i < k do map (+ xs[i]) ys
entry cyclic (k: i64) (xs: []i16) = loop s = 0 for i < k do s + xs[i % length xs]
entry square (k: i64) (xs: []i16) = loop s = 0 for i < k do loop s for j < k do s * 3 + xs[i * 9 + j]
