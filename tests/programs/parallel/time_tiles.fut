-- Iterated stencils, which a GPU takes through several steps in boxes. The grids span more than one
-- box, and the steps more than one trip with some left over.

def mix (x: i64) = let y = i32.i64 x in (y * y) ^ (y >> 2)
def digest xs = i32.sum (map2 (\i x -> x * i32.i64 (2 * i + 1)) (indices xs) xs)
def clamp n i = i64.max 0 (i64.min (n - 1) i)

-- Three dimensions and two time levels. One axis is clamped, one wraps and one is guarded.
-- ==
-- entry: wave
-- input { 4 66i64 32i64 33i64 } auto output
entry wave (steps: i32) n m l =
  let u = tabulate_3d n m l (\i j k -> mix (i * 7 + j * 3 + k))
  let (before, now) =
    loop (before, now) = (u, map (map (map (+ 1))) u) for t < steps do
      let next i j k =
        now[clamp n (i - 1), j, k] + 3 * now[clamp n (i + 1), j, k] + now[i, (j - 1) % m, k]
        - before[i, j, k] + (if k < l - 1 then now[i, j, k + 1] else t)
      in (now, tabulate_3d n m l next)
  in (digest (flatten_3d before), digest (flatten_3d now))

-- Two stages on a torus, with a table of coefficients and a number that goes round the loop.
-- ==
-- entry: torus
-- input { 9 33i64 125i64 } auto output
-- input { 9 1i64 1i64 } auto output
entry torus (steps: i32) n m =
  let c = tabulate_2d n m (\i j -> i16.i32 (mix (i + 5 * j)))
  let (e, h, _) =
    loop (e, h, source) = (c, c, 1) for _t < steps do
      let h = map3 (map3 (\h e below -> h + e - below)) h e (rotate 1 e)
      in (tabulate_2d n m (\i j -> e[i, j] + c[i, j] * h[i, (j - 1) % m] + source), h, 3 * source)
  in digest (map2 (\e h -> i32.i16 e + 65536 * i32.i16 h) (flatten e) (flatten h))

-- Every point holds its step's number, which a stale point of a halo would not.
-- ==
-- entry: checked
-- input { 8 120i64 8 } output { 115200 }
-- input { 8 120i64 6 } error: out of bounds
entry checked (steps: i32) n (known: i32) =
  let table = opaque (tabulate (i64.i32 known) (\i -> i32.i64 i + 1))
  let grid =
    loop g = replicate n (replicate n 0) for t < steps do
      tabulate_2d n n (\i j -> let near = i32.min g[clamp n (i - 1), j] g[i, clamp n (j + 1)]
                               in table[near] / i32.bool (near == t))
  in i32.sum (flatten grid)

-- ==
-- entry: line
-- input { 17 8200i64 } auto output
entry line (steps: i32) n =
  digest (iterate steps (\xs -> map2 (\a b -> a + 3 * b) (rotate (-2) xs) (rotate 1 xs)) (tabulate n mix))

-- No check guards the table, so a stale point of a halo would read far outside it.
-- ==
-- entry: unchecked
-- input { 4 33i64 } output { 1089 }
entry unchecked (steps: i32) n =
  let base = 100000000
  let table = opaque (tabulate 4 (\i -> base + i32.i64 i + 1))
  let step g = tabulate_2d n n (\i j -> #[unsafe] table[i32.min g[(i + 1) % n, j] g[i, j] - base])
  let grid = iterate steps step (replicate n (replicate n base))
  in i32.sum (map (\x -> i32.bool (x == base + steps)) (flatten grid))

-- A row makes a check of its own, and is so short that one thread takes it.
-- ==
-- entry: rows
-- input { 4i64 3i64 } output { 384 }
-- input { 4i64 9i64 } error: Assertion is false
entry rows (steps: i64) n =
  let grid =
    loop g = replicate n (replicate 8 1) for t < steps do
      tabulate n (\i -> let up = assert (i + t < 9) ((i - 1) % n)
                        in tabulate 8 (\j -> g[up, j] + g[i, j]))
  in i32.sum (flatten grid)
