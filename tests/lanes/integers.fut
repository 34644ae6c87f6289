-- Every operation on integers gives in lanes what it gives alone, at the edges of its type too.
-- ==
-- entry: bytes shorts ints longs
-- random input { [301]i64 [301]i64 } auto output

module operations (T: integral) = {
  -- A third of the values are small, and a third lie at the type's ends.
  def awkward (x: i64) =
    match x % 3
    case 0 -> T.i64 (x >> 58)
    case 1 -> let near = x >> 62 in T.(highest + i64 near)
    case _ -> T.i64 x

  def all_of x y =
    let (x, y) = (awkward x, awkward y)
    let d = T.(if y == i64 0 then i64 7 else y)
    let join a (b: T.t) = a * 1000003 + T.to_i64 b
    in 0 `join` T.(x + y) `join` T.(x * y - y) `join` T.(x / d) `join` T.(x % d) `join` T.(x // d)
       `join` T.(x %% d) `join` T.(x << y) `join` T.(x >> y) `join` T.(x >>> y) `join` T.min x y
       `join` T.max x y `join` T.abs x `join` T.sgn x `join` T.(not x ^ (x & y))
       `join` T.i32 (T.popc x + T.clz y) `join` T.bool T.(x < y) `join` T.bool T.(y <= x)
}

module i8s = operations i8
module u16s = operations u16
module i32s = operations i32
module i64s = operations i64
module u64s = operations u64

entry bytes = map2 i8s.all_of
entry shorts = map2 u16s.all_of
entry ints = map2 i32s.all_of
entry longs xs ys = (map2 i64s.all_of xs ys, map2 u64s.all_of xs ys)

-- Products too large for the quick division, by a constant and by a variable.
-- ==
-- entry: residues
-- random input { [301]i64 [301]i64 } auto output

entry residues = map2 (\(x: i64) y -> x * x % 1000000007 + x / 97 + x * y %% (y | 1))
