-- Loops that change an array in place, or are padded. Reverse mode keeps only a part of their state,
-- and must agree with forward mode. tests/passes/differentiate.cases counts what it keeps.
-- ==
-- entry: scattered guarded nested sorting binned dense mapped padded second_order viewed
-- input { 2i64 } output { true }
-- input { 19i64 } output { true }

def agrees [n] (f: [n]f64 -> f64) =
  let xs = tabulate n (\i -> 0.5 + 0.4 * f64.sin (f64.i64 i))
  let direction = tabulate n (\i -> f64.cos (f64.i64 i))
  in f64.abs (jvp f xs direction - f64.sum (map2 (*) (vjp f xs 1) direction)) < 1e-9

def squares (xs: []f64) = f64.sum (map (\x -> x * x) xs)
def mix (a: f64) (b: f64) = a * b + 0.3 * (1 - a)

def sweep [n] (xs: [n]f64) =
  squares (loop ys = copy xs for i < n - 1 do
             if ys[i] > 0.4 then ys with [i + 1] = mix ys[i] ys[i + 1] else ys)

-- How many cells are read decides, when it runs, whether the reads or the array are saved.
entry scattered n =
  agrees (\(xs: [n]f64) ->
    squares (loop ys = copy xs for i < n do
               let places = tabulate (opaque 3) (\j -> (5 * i + j * j) % n)
               let values = map (\j -> mix ys[j] ys[i]) places
               in scatter ys places values))

entry guarded n = agrees (\(xs: [n]f64) -> sweep xs)

entry nested n =
  agrees (\(xs: [n]f64) ->
    squares (last (loop table = replicate n xs for i in 1..<n do
                     loop table for j in 1..<n do
                       table with [i, j] = mix table[i - 1, j] table[i, j - 1])))

entry sorting n =
  agrees (\(xs: [n]f64) ->
    squares (loop ys = copy xs for i < n do
               (loop (ys, j) = (ys, i) while j > 0 && ys[j - 1] > ys[j] do
                  (ys with [j - 1:j + 1] = map (mix 0.9) (reverse ys[j - 1:j + 1]), j - 1)).0))

entry binned n =
  agrees (\(xs: [n]f64) ->
    squares (loop ys = copy xs for i < n - 1 do
               let (a, b) = (ys[i], ys[i + 1])
               in reduce_by_index ys f64.max f64.lowest [i, i + 1, i, -1] [mix a b, mix b a, b * b, a]))

entry dense n =
  agrees (\(xs: [n]f64) ->
    squares (loop ys = copy xs for i < n do
               let mean = squares ys / f64.i64 n
               in if ys[i] > 0.4 then scatter ys [i, i - 1] [mean, mean * mean] else ys))

entry mapped n = agrees (\(xs: [n]f64) -> squares (tabulate 3 (\p -> sweep (map (/ f64.i64 (p + 1)) xs))))

entry padded n =
  let blend (ws: [n]f64) p idle =
    loop (s, t) = (0, 1) for i < 64 do
      if idle i t then (s, t) else let w = ws[(p + i * i) % n] in (s + t * w, t * (1 - w))
  in agrees (\ws ->
       squares (tabulate n (\p -> (blend ws p (\i _ -> i >= p)).0
                                  + (blend ws p (\i t -> p + i >= 9 || t < 0.1)).0)))

entry second_order n = agrees (\(xs: [n]f64) -> squares (vjp sweep xs 1))

entry viewed n =
  agrees (\(xs: [n * 2]f64) ->
    squares (flatten (loop rows = copy (unflatten xs) for i < n - 1 do
                        let sums = scan (+) 0 (take (opaque 2) rows[i])
                        let next = mix (flatten rows)[2 * i + 1] (last sums)
                        in if next > 0.3 then rows with [i + 1, 0] = next else rows)))
