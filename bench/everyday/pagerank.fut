-- PageRank over an edge list: a gather and a floating-point histogram, iterated.
-- ==
-- tags { everyday }
-- "tiled" random input { 100i64 3 [10004]u32 [10004]u32 } auto output
-- "scaled" random input { 4096i64 2i32 [65536]u32 [65536]u32 }
-- "cpu" random input { 262144i64 8 [2097152]u32 [2097152]u32 } auto output
-- "gpu" random input { 4194304i64 20 [67108864]u32 [67108864]u32 } auto output

def main [m] (n: i64) (rounds: i32) (from: [m]u32) (to: [m]u32) : [n]f32 =
  let from = map (\v -> i64.u32 v % n) from
  let to = map (\v -> i64.u32 v % n) to
  let degree = hist (+) 0 n from (replicate m 1f32)
  in loop rank = replicate n 1 for _round < rounds do
       let share = map2 (\r d -> r / f32.max 1 d) rank degree
       in map (\s -> 0.15 + 0.85 * s) (hist (+) 0 n to (map (\v -> share[v]) from))
