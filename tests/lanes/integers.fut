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
       `join` T.max x y `join` T.(x ** i64 13) `join` T.abs x `join` T.sgn x `join` T.(not x ^ (x & y))
       `join` T.i32 (T.popc x + 65 * T.clz y) `join` T.i32 (T.ctz x) `join` T.mul_hi x y `join` T.bool T.(x < y) `join` T.bool T.(y <= x)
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

-- Shifts by a number, which may exceed the width. Leading zeros come from floats, which round.
-- ==
-- entry: shifted
-- random input { 3i64 [67]i64 } auto output
-- random input { 9i64 [67]i64 } auto output
-- random input { -15i64 [67]i64 } auto output

entry shifted (by: i64) (xs: []i64) =
  ( map (\x -> i8.(i64 x << i64 by ^ i64 x >> i64 by + i64 x >>> i64 by)) xs
  , map (\x -> u16.(i64 x << i64 by ^ i64 x >> i64 by + i64 x << 17)) xs
  , map (\x -> x >> by + i64.i32 (i64.clz (-1 i64.>>> x) + 100 * i32.clz (-1 i32.>>> i32.i64 x))) xs )

-- Products of halves.
-- ==
-- entry: products
-- random input { [37]i32 [37]u32 } auto output

entry products (xs: []i32) (ys: []u32) =
  let wide x y = i64.i32 x * i64.i32 (i32.u32 y) + i64.i32 x * -2147483648 + i64.i32 x * i64.u32 y
  let natural y = let z = u64.u32 y * 4294967295 in (z >> 32) * (z & 0xffffffff) + (z >> 31) * u64.u32 y
  in (map2 wide xs ys, map natural ys)
