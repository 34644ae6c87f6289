-- Iterated stencils. time_tiles.fut.tuning makes the cache so small that these grids are tiled.

def mix (x: i64) = let y = i32.i64 x in (y * y) ^ (y >> 2)
def digest (xs: []i32) = loop sum = 0 for x in xs do sum * 31 + x

-- Two time levels, a third dimension, and edges that are guarded or clamped.
-- ==
-- entry: wave
-- input { 0 30i64 20i64 } auto output
-- input { 3 0i64 20i64 } auto output
-- input { 7 161i64 23i64 } auto output
entry wave (steps: i32) (n: i64) (m: i64) =
  let u = tabulate_3d n m 2 (\i j k -> mix (i * 7 + j * 3 + k))
  let (before, now) =
    loop (before, now) = (u, map (map (map (+ 1))) u) for t < steps do
      let next i j k =
        if i > 0 && i < n - 1
        then now[i - 1, j, k] + 3 * now[i + 1, i64.max 0 (j - 1), 1 - k] - before[i, j, k] + t
        else now[i, i64.min (m - 1) (j + 1), k]
      in (now, tabulate_3d n m 2 next)
  in (digest (flatten_3d before), digest (flatten_3d now))

-- Two stages on a torus, with a table of coefficients and a number that goes round the loop.
-- ==
-- entry: torus
-- input { 1 1i64 1i64 } auto output
-- input { 4 260i64 33i64 } auto output
-- input { 9 55i64 90i64 } auto output
entry torus (steps: i32) (n: i64) (m: i64) =
  let c = tabulate_2d n m (\i j -> i16.i32 (mix (i + 5 * j)))
  let (e, h, _) =
    loop (e, h, source) = (c, c, 1) for _t < steps do
      let h = map3 (map3 (\h e below -> h + e - below)) h e (rotate 1 e)
      let at i j = e[i, j] + c[i, j] * h[if i == 0 then n - 1 else i - 1, (j - 1) % m] + source
      in (tabulate_2d n m at, h, 3 * source)
  in digest (map2 (\e h -> i32.i16 e + 65536 * i32.i16 h) (flatten e) (flatten h))

-- One dimension, and a check that fails only after some steps.
-- ==
-- entry: line
-- input { 11 8000i64 8000i64 } auto output
-- input { 3 8000i64 8001i64 } auto output
-- input { 4 8000i64 8001i64 } error: out of bounds
entry line (steps: i32) (n: i64) (end: i64) =
  digest (loop xs = tabulate n mix for t < steps do
            tabulate n (\i -> xs[i] + if i + 2 < (if t == 3 then end else n) then xs[i + 2] else 1))
