-- Cholesky factors of many small matrices: triangular loops with updates in place.
-- ==
-- tags { everyday }
-- "tiled" random input { [300][6][6]f64 } auto output
-- "scaled" random input { [256][16][16]f64 }
-- "cpu" random input { [20000][16][16]f64 } auto output
-- "gpu" random input { [1000000][16][16]f64 } auto output

def factor [n] (a: [n][n]f64) : [n][n]f64 =
  loop l = replicate n (replicate n 0) for i < n do
    loop l for j < i + 1 do
      let rest = loop s = a[i, j] for k < j do s - l[i, k] * l[j, k]
      in l with [i, j] = if i == j then f64.sqrt (rest + f64.i64 n) else rest / l[j, j]

def main [n] (batch: [][n][n]f64) = map factor batch
