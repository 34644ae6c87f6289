-- Entry points with every kind of value that the C API has.

-- | A place in the plane.
type point = {x: f32, y: f32}
type shape = #dot | #line i32

def primes = [2, 3, 5, 7i32]

-- | Picks elements. Comments stay comments: */ /* ??/
--
-- Fails for a bad index.
#[inline] #[tag(a, 1)]
entry gather (xs: []i32) (is: []i64) = map (\i -> xs[i]) is
entry outer (xs: []u8) (k: f16) = map (\a -> map (\b -> k * f16.u8 (a * b)) xs) xs
entry summary (xs: []i32) = (i32.sum xs, map (> 0) xs)
entry constant = primes
entry bump (xs: *[]i32) = xs with [0] = xs[0] + 1
entry count (n: i64) = scan (+) 0 (replicate n 1i64)

entry norm (p: point) = f32.hypot p.x p.y
entry swap (ps: []point) : []point = map (\p -> {x = p.y, y = p.x}) ps
entry area (r: {x: i32, y: i32}) = r.x * r.y

entry line (n: i32) : shape = #line n
entry total (ss: []shape) = i32.sum (map (\(s: shape) -> match s case #dot -> 0 case #line n -> n) ss)

def channels = 3i64
type reading [n] = #colour ([channels]u8) | #counts ([n]i32) bool | #levels ([n]f32) | #none ()

entry size [n] (r: reading [n]) : i64 =
  match r
  case #colour c -> i64.u8 c[2]
  case #none _ -> -1
  case _ -> n

type~ marks = []((), i32)

entry mark (new: []i32) (out: ()) (int': i32) : marks = map (\x -> (out, x + int')) new
entry row_sums (xss: [][]i32) = map (\xs -> i32.sum (scan (+) 0 xs)) xss

-- `sum` needs no bounds checks, as long as the sizes agree and a bool is 0 or 1.
module table : {type~ t val make [n] : [n]i32 -> t val sum : t -> i32} = {
  type~ t = ?[n].{keys: [n]i32, used: [n]bool, wider: [n + 1]i32}
  def make (keys: []i32) : t = {keys, used = map (> 0) keys, wider = keys ++ [0]}
  def sum (t: t) = i32.sum (map2 (\k u -> k * primes[3 * i64.bool u]) t.keys t.used)
}

entry table_of keys = table.make keys
entry table_sum (t: table.t) = table.sum t
entry no_table (_: i32) : #no | #yes table.t = #no
entry has_table (t: #no | #yes table.t) = match t case #no -> false case #yes _ -> true

-- On a device, the host goes on after the kernel has failed, and runs out of memory.
entry fail_twice (xs: []i32) (n: i64) = scan (+) 0 (opaque (map (\x -> xs[x]) xs) ++ replicate n 0)

def depth (n: i64) : i64 = if n == 0 then 0 else (depth (n - 1) ^ n) * 3
entry deep n = depth n

type secret [n] = #hidden | #shown ([n]u8)

entry hide [n] (xs: [n]u8) : secret [n] = if xs[0] == 0 then #shown xs else #hidden
entry hide_each [n] (xs: [n]u8) : [n](secret [n]) = map (\x -> if x == 0 then #shown xs else #hidden) xs
entry few (n: i64) = filter (< 3) (opaque (iota n))
