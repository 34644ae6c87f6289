-- Power spectra of a batch of signals, by a radix-2 Stockham transform.
-- ==
-- tags { everyday }
-- "tiled" random input { [5][64]f32 } auto output
-- "scaled" random input { [256][1024]f32 }
-- "cpu" random input { [1024][1024]f32 } auto output
-- "gpu" random input { [65536][1024]f32 } auto output

def transform [n] (twiddles: [n](f32, f32)) (xs: [n](f32, f32)) : [n](f32, f32) =
  let stage xs (s: i64) =
    tabulate n (\i ->
      let k = i & (s - 1)
      let j = (i >> 1 & -s) + k
      let ((ar, ai), (br, bi), (c, d)) = (xs[j], xs[j + n / 2], twiddles[k * (n / (2 * s))])
      let (tr, ti) = (br * c - bi * d, br * d + bi * c)
      in if i & s == 0 then (ar + tr, ai + ti) else (ar - tr, ai - ti))
  in (loop (xs, s) = (xs, 1) while s < n do (stage xs s, 2 * s)).0

def main [n] (signals: [][n]f32) : [][n]f32 =
  let twiddles = tabulate n (\k -> let a = -2 * f32.pi * f32.i64 k / f32.i64 n in (f32.cos a, f32.sin a))
  in map (\x -> map (\(r, i) -> 10 + f32.sqrt (r * r + i * i)) (transform twiddles (map (\v -> (v, 0)) x))) signals
