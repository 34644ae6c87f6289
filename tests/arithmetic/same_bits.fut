-- Elementwise code gives the evaluator's bits. Each row is a hash for one function.
-- ==
-- entry: singles doubles halves
-- input { 301i64 } auto output

def scramble (x: u64) = let y = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15 in y ^ (y >> 29)

-- Of either sign, and ordinary, integral, huge or special.
def argument (seed: i64) : f64 =
  let bits = scramble (scramble (u64.i64 seed + 1))
  let x = f64.u64 (bits >> 11) * 0x1.0p-52 - 1
  in match bits & 15
     case 0 -> f64.round (x * 8)
     case 1 -> x * 1e12
     case 2 -> x * 1e-3
     case 3 -> if x < -0.5 then -f64.inf else if x < 0 then -0.0 else if x < 0.5 then f64.nan else f64.inf
     case 4 -> x * 8
     case 5 -> x * 5
     case _ -> x

module hashes (F: float) = {
  def encoding (x: F.t) = if F.isnan x then 1 else f64.to_bits (F.to_f64 x)

  def main (n: i64) =
    let xs = opaque (tabulate n (\i -> F.f64 (argument i)))
    let ys = opaque (tabulate n (\i -> F.f64 (argument (-i))))
    let two f = u64.sum (map2 (\x y -> scramble (encoding (f x y))) xs ys)
    let one f = two (\x _ -> f x)
    in F.([ two (\x y -> x * y + x), two (\x y -> x * x - y * y), two (\x y -> x / y + y)
          , two (\x y -> (x + y) - y), two (\x y -> fma x y x), two (\x y -> min x y + max y x)
          , one (\x -> x / f64 3), two (%), two nextafter
          , one sqrt, one exp, one log, one log2, one log10, one log1p, two (\x y -> x ** (y % f64 2))
          , one (** f64 2), one cbrt, two hypot, one sin, one cos, one tan, one sinpi, one cospi
          , one tanpi, one asin, one acos, one atan, two atan2, one sinh, one cosh, one tanh
          , one asinh, one acosh, one atanh, one erf, one erfc
          ])
}

module of_f16 = hashes f16
module of_f32 = hashes f32
module of_f64 = hashes f64

entry halves = of_f16.main
entry singles = of_f32.main
entry doubles = of_f64.main
