-- Weightings between two contractions, whose rows are never stored. Each is held to the same program
-- with a row that must be, on numbers that are ordinary and on those that no rescaling survives.
-- ==
-- entry: softmax
-- input { 4i64 200i64 } output { [true, true, true, true, true, true, true, true, true] }
-- input { 2i64 0i64 } output { [true, true, true, true, true, true, true, true, true] }
-- compiled input { 33i64 200i64 } output { [true, true, true, true, true, true, true, true, true] }

def dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)

def noise (i: i64) (j: i64) = f32.i64 ((i * 37 + j * 101 + i * j) % 23) / 8 - 1

def key (trial: i64) j k : f32 =
  match trial
  case 1 -> if k == 0 then f32.i64 j * 3 else 0 -- the peak leaves early weights at zero
  case 2 -> if k == 0 && j < 150 then -f32.inf else noise j k
  case 3 -> if k == 0 then -f32.inf else 0
  case 4 -> if j == 170 then f32.nan else noise j k
  case 5 -> if k == 0 && j == 100 then f32.inf else noise j k
  case 6 -> if k == 0 then f32.i64 j * 0.75 else 0
  case _ -> noise j k

def value (trial: i64) j c : f32 =
  match trial
  case 6 -> if j == 0 && c == 1 then f32.inf else 1 -- times a weight that is zero only in the end
  case 7 -> if c == 2 then 1e38 else noise c j
  case 8 -> if j == 120 && c < 2 then -f32.inf else noise c j
  case _ -> 2 + noise c j

def close (x: f32) (y: f32) = x == y || f32.abs (x - y) < 1e-3 * f32.abs y + 1e-4 || (x != x && y != y)

def agrees n m (attend: ([m]f32 -> [m]f32) -> [9]f32 -> [m][9]f32 -> [m][7]f32 -> [7]f32) =
  loop verdicts = replicate 9 false for trial < 9 do
    let (qs, ks, vs) = opaque (tabulate_2d n 9 (\i k -> if k == 0 then 1 else noise i k), tabulate_2d m 9 (key trial), tabulate_2d m 7 (value trial))
    let online = opaque (map (\q -> attend id q ks vs) qs)
    let stored = opaque (map (\q -> attend opaque q ks vs) qs)
    in verdicts with [trial] = and (map2 close (flatten online) (flatten stored))

def exponentials [m] (scores: [m]f32) =
  let peak = f32.maximum scores in map (\s -> f32.exp (s - peak)) scores

entry softmax n m =
  agrees n m (\keep q ks vs ->
                let weights = exponentials (keep (map (dot q) ks))
                in map (dot (map (/ f32.sum weights) weights)) (transpose vs))
