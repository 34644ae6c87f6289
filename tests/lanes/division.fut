-- Division by constants, by invariants and by vectors, in lanes and in a scalar loop.
-- ==
-- entry: bytes shorts ints naturals longs long_naturals
-- random input { [131]i64 } auto output

module dividing (T: integral) = {
  -- Runs of small values, which take a quicker way, of those at the type's ends, and of any.
  def awkward (i: i64) (x: i64) =
    match i / 32 % 4
    case 0 -> T.i64 (x >> 58)
    case 1 -> let near = x >> 62 in T.(highest + i64 near)
    case 2 -> T.i64 (x i64.>>> 31 + (x & 1))
    case _ -> T.i64 x

  def join a (b: T.t) = a * 1000003 + T.to_i64 b
  def four_ways x d = 0 `join` T.(x / d) `join` T.(x % d) `join` T.(x // d) `join` T.(x %% d)

  def all_of (seeds: []i64) =
    let xs = opaque (map2 awkward (indices seeds) seeds)
    let ds = opaque (map (\d -> T.(if d == i64 0 then lowest + highest else d)) xs)
    let by_constants x =
      four_ways x (T.i64 7) `join` T.(x / i64 (-3)) `join` T.(x %% i64 0x10001) `join` T.(x // i64 4)
      `join` T.(x % highest) `join` T.(x / i64 (-128))
    let in_lanes d = #[sequential] i64.sum (map (`four_ways` d) xs)
    let in_a_loop d = loop total = 0 for x in xs do total * 3 + four_ways x d
    let each f = loop total = 0 for d in ds do total * 5 + f d
    in (map by_constants xs, each in_lanes, each in_a_loop)
}

module i8s = dividing i8
module u16s = dividing u16
module i32s = dividing i32
module u32s = dividing u32
module i64s = dividing i64
module u64s = dividing u64

entry bytes = i8s.all_of
entry shorts = u16s.all_of
entry ints = i32s.all_of
entry naturals = u32s.all_of
entry longs = i64s.all_of
entry long_naturals = u64s.all_of

-- Dividends that were narrow, by divisors that may not be.
-- ==
-- entry: widened
-- input { [0, -1, 1, -2147483648, 2147483647, 255, 65535, -65536, 7] [1i64, -1, 7, 65536, 2147483647,
--         2147483648, 4294967295, 4294967296, 4294967303, -2147483648, -9223372036854775808] }
-- auto output

entry widened (xs: []i32) (ds: []i64) =
  let ways d x =
    i64.i32 x / d + 3 * (i64.i32 x % d) + 5 * (i64.u32 (u32.i32 x) % d) + i64.i16 (i16.i32 x) / -1
    + i64.u64 (u64.u32 (u32.i32 x) / u64.i64 d + 9 * (u64.u8 (u8.i32 x) % u64.i64 d))
  in loop sums = map (const 0) xs for d in ds do map2 (\sum x -> 31 * sum + ways d x) sums xs

-- Moduli next to a power of two, up to the largest dividends that have two digits, and beyond.
-- ==
-- entry: folded
-- random input { [301]u32 } auto output
-- input { [0u32, 0xffffffff, 0xffff0001, 0x0100ff00, 0x00010000, 0xfffe0001, 0x01000100, 0x7fffffff] }
-- auto output

entry folded (xs: []u32) =
  let (as, bs) = opaque (map u16.u32 xs, map (\x -> u16.u32 (x >> 16)) xs)
  let small a b = u16.u32 (u32.u16 a * u32.u16 b % 65537 + (u32.u16 a * u32.u16 b >> 16)) + a % 257 + b % 255
  let large x = u64.u32 x * 48271 % 2147483647 + u64.u32 x * u64.u32 x % 4294967295 + u64.u32 (x % 65535)
  in (map2 small as bs, map large xs, map (\x -> i32.u32 x % 65537 + i32.u32 x %% 65535) xs)

-- Products too large for the quick division, by a constant and by a variable; and small ones.
-- ==
-- entry: residues
-- random input { [301]i64 [301]i64 } auto output

entry residues =
  map2 (\(x: i64) y -> x * x % 1000000007 + x * y %% (y | 1) + (x >> 15) / (y >> 40 | 1))
