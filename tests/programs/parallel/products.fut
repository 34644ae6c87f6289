-- One product, written in several ways. All are tiled, and the operator shows any change of order.

def entries n m (seed: i64) = tabulate_2d n m (\i j -> i32.i64 ((i * 31 + j + seed) ** 2 % 101))
def digest xs = i32.sum (map2 (\i x -> x * i32.i64 (2 * i + 1)) (indices xs) xs)
def on n m p f =
  digest (flatten (opaque (f (opaque (entries n m 1)) (opaque (entries m p 2)) : [n][p]i32)))

-- ==
-- entry: narrow_counter by_rows by_outer_products
-- input { 33i64 21i64 35i64 } output { -55683757 }
-- input { 3i64 0i64 2i64 } output { 252 }
-- input { 3i64 2i64 0i64 } output { 0 }
entry narrow_counter n m p =
  on n m p (\a b -> tabulate_2d n p (\i j -> loop s = 7 for k < i16.i64 m do 3 * s + a[i, k] * b[k, j]))

entry by_rows n m p =
  on n m p (\a b -> map (\r -> loop c = replicate p 7 for k < m do map2 (\s y -> 3 * s + r[k] * y) c b[k]) a)

entry by_outer_products n m p =
  on n m p (\a b -> loop c = replicate n (replicate p 7) for k < m do
                      tabulate_2d n p (\i j -> 3 * c[i, j] + a[i, k] * b[k, j]))

-- ==
-- entry: summed_rows
-- input { 33i64 21i64 35i64 } output { -261808534 }
entry summed_rows n m p =
  on n m p (\a b -> map (\r -> reduce (map2 (+)) (replicate p 0) (map2 (\x -> map (* x)) r b)) a)

-- A point that reads another's total cannot run through all the steps by itself.
-- ==
-- entry: coupled
-- input { 33i64 21i64 35i64 } output { -1481828911 }
entry coupled n m p =
  on n m p (\a b -> map (\r -> loop c = replicate p 7 for k < m do
                                 tabulate p (\j -> c[j] + c[p - 1 - j] + r[k] * b[k, j])) a)

-- Without steps, no row is visited.
-- ==
-- entry: many_empty_rows
-- input { empty([1125899906842624][0]i32) empty([0][0]i32) empty([1125899906842624][0]i32) }
-- output { empty([1125899906842624][0]i32) }
entry many_empty_rows [n][m][p] (a: [n][m]i32) (b: [m][p]i32) (first: [n][p]i32) =
  loop c = first for k < m do tabulate_2d n p (\i j -> 3 * c[i, j] + a[i, k] * b[k, j])
