-- The outer maps repeat a fold, which in turn repeats one with the map beside it.
-- ==
-- input { [[[1, 2], [-4, 0]], [[5, 0], [1, 1]]] }
-- output { [[0, -1], [2, 5]] [18, 42] }

def gains (m: [][]i32) = i32.sum (map (\r -> i32.max 0 (i32.sum r)) m)

def main [a] [b] [c] (t: [a][b][c]i32) =
  let xs = map (\m -> let s = gains m in map (\r -> s ^ i32.sum r) m) t
  let z = i32.sum (flatten xs)
  in (xs, map (\m -> z * gains m) t)
