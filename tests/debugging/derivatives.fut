-- A use for each rule of differentiation.

def gradient [n] (f: [n]f64 -> f64) (a: [][n]f64) = vjp f a[0] 1

def folds [m] [n] (a: [m][n]f64) =
  gradient (\xs -> f64.product xs + f64.maximum xs + f64.sum (scan (+) 0 xs) * f64.sum (scan (*) 1 xs)) a

def bins [m] [n] (a: [m][n]f64) =
  gradient (\xs -> f64.product (hist (+) 0 2 (map (% 2) (iota n)) xs)) a

def layer [m] [n] (a: [m][n]f64) =
  gradient (\xs -> f64.product (map (\row -> f64.sin (f64.sum (map2 (*) row xs))) a)) a

def padded [m] [n] (a: [m][n]f64) =
  gradient (\xs -> loop s = xs[0] for i < 64 do if i < n then f64.sin s * s else s) a

def updated [m] [n] (a: [m][n]f64) =
  gradient (\xs -> f64.sum (loop xs = copy xs for i < n do xs with [i] = f64.product xs)) a

def little_read [m] [n] (a: [m][n]f64) =
  let step (xs: *[n]f64) i = if xs[i] > 1 then xs with [0] = xs[i] * xs[0] else xs
  in gradient (\xs -> f64.sum (loop xs = copy xs for i < n do step xs i)) a

def little_written [m] [n] (a: [m][n]f64) =
  let step (xs: *[n]f64) i = if xs[i] > 1 then xs with [0] = f64.product xs else xs
  in gradient (\xs -> f64.sum (loop xs = copy xs for i < n do step xs i)) a

def main a =
  (folds a, bins a, layer a, padded a, updated a, little_read a, little_written a, jvp f64.product a[0] a[1])
