-- The wave equation in three dimensions: a seven-point stencil over two time levels.
-- ==
-- tags { everyday }
-- "tiled" random input { 4 [33][33][33]f32 } auto output
-- "scaled" random input { 6i32 [64][64][64]f32 }
-- "cpu" random input { 16 [192][192][192]f32 } auto output
-- "gpu" random input { 100 [512][512][512]f32 } auto output

def step [n] (before: [n][n][n]f32, now: [n][n][n]f32) =
  let inside i = i > 0 && i < n - 1
  let next i j k =
    if inside i && inside j && inside k
    then let around = now[i - 1, j, k] + now[i + 1, j, k] + now[i, j - 1, k] + now[i, j + 1, k] + now[i, j, k - 1] + now[i, j, k + 1]
         in 2 * now[i, j, k] - before[i, j, k] + 0.1 * (around - 6 * now[i, j, k])
    else 0
  in (now, tabulate_3d n n n next)

def main [n] (steps: i32) (u: [n][n][n]f32) = map (map (map (+ 100))) (iterate steps step (u, u)).1
