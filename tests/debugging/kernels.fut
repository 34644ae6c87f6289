-- A use for each rule of kernel extraction, and of the passes around it.

def centred [n] (row: [n]f64) = let total = f64.sum row in map (\x -> x - total) row

def main [m] [n] (a: [m][n]f64) =
  ( map (\row -> loop row for _i < m do centred row) a
  , map (\row -> if n > 2 then centred row else scan (+) 0 row) a
  , tabulate m (\i -> f64.sum (tabulate (i + n) f64.i64))
  , map (\row -> #[sequential] loop s = 0 for _i < m do s / 2 + f64.sum (map (* s) row) + 1) a
  , centred a[0]
  , let first = a[0, 0] in map (* first) a[1]
  , loop xs = copy a[0] for i < n - 1 do xs with [i + 1] = xs[i] * xs[i + 1]
  , loop (s, ys) = (1, a[0]) for _i < m do (s + f64.maximum ys, map (+ s) ys)
  , loop ys = a[:, 0] for _i < n do
      map2 (\row y -> loop y for _j < m do loop y for j < n do y / 2 + row[j]) a ys
  , reduce (map2 (+)) (replicate n 0) a
  , hist (map2 (+)) (replicate n 0) 2 (iota m) a
  )
