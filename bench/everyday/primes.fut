-- Trial division: a loop whose length differs widely between neighbours.
-- ==
-- tags { everyday }
-- "tiled" input { 5000i64 } auto output
-- "scaled" input { 16384i64 }
-- "cpu" input { 1000000i64 } auto output
-- "gpu" input { 50000000i64 } auto output

def is_prime (n: i32) : bool =
  let d = loop d = 2 while d * d <= n && n % d != 0 do d + 1
  in n >= 2 && d * d > n

def main (n: i64) : i64 = i64.sum (tabulate n (\i -> i64.bool (is_prime (i32.i64 i))))
