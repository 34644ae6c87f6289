type~ params = {w: [][]f32, b: []f32}
type shape = #circle f32 | #rect {w: f32, h: f32} | #nothing
type opt 'a = #none | #some a

module counter : {
  type~ t
  val make : i64 -> t
  val bump : *t -> i64 -> *t
  val counts : t -> []i32
} = {
  type~ t = {counts: []i32, bumps: i32}
  def make n : t = {counts = replicate n 0, bumps = 0}
  def bump ({counts, bumps}: *t) (i: i64) : *t = {counts = counts with [i] = counts[i] + 1, bumps = bumps + 1}
  def counts (c: t) = c.counts
}

module token : {type t val of : i32 -> t val number : t -> i32} = {
  type t = i32
  def of x : t = x
  def number (x: t) = x
}

def table : []i32 = map (\i -> i32.i64 (i * i)) (iota 5)

entry increment (x: i32) = x + 1
entry nothing () = ()
entry numbers (a: bool) (b: i8) (c: u64) (d: f16) (e: f32) (f: f64) = (a, b, c, d, e, f)

-- | The "inner" product, \ of two vectors.
entry dot [n] (xs: [n]f32) (ys: [n]f32) : f32 = f32.sum (map2 (*) xs ys)

entry double (xss: [][]f64) = map (map (* 2)) xss
entry same (xs: []i32) = xs
entry twice (xs: []i32) = let ys = map (+ 1) xs in (ys, ys)
entry constant = table
entry choose (flags: []bool) = map (\f -> [10, 20i32][i64.bool f]) flags
entry size (text: []u8) = length text
entry large (xs: []u64) = map (+ 1) xs
entry pick (xs: []i32) (i: i64) = xs[i]
entry root (x: f32) = assert (x >= 0) (f32.sqrt x)
entry put (xs: *[]i32) (ys: []i32) : *[]i32 = loop xs for i < 3 do xs with [i] = ys[2 - i]
entry huge (n: i64) = replicate n (replicate n n)
entry spin (n: i64) = loop x = 1u64 for _ < n do x * x + 3
entry scale (p: params) (by: f32) : params = {w = map (map (* by)) p.w, b = map (* by) p.b}
entry swap (ps: [](i32, f32)) = map (\(a, b) -> (b, a)) ps
entry units (us: []()) = (replicate 3 (), opaque (length us))

entry area (s: shape) =
  match s
  case #circle r -> 3 * r * r
  case #rect {w, h} -> w * h
  case #nothing -> 0

entry turn (ss: [][]shape) : [][]shape =
  map (map (\s -> match s case #rect {w, h} -> #rect {w = h, h = w} case _ -> s)) ss

entry masked [n] (mask: opt ([n]bool)) (xs: [n]i32) =
  match mask
  case #none -> xs
  case #some m -> map2 (\keep x -> if keep then x else 0) m xs

entry rows (n: i64) (os: [](opt ([n]i32))) = os

entry make = counter.make
entry bump (c: *counter.t) (i: i64) = counter.bump c i
entry counts = counter.counts
entry alias (c: counter.t) = c
entry tokens (xs: []i32) : [](opt token.t) = map (\x -> #some (token.of x)) xs
entry number = token.number
entry lambda (from: i32) (x': i32) (_: i32) = from - x'

entry marks (ms: [](#mark () | #gap)) = ms
entry padded (n: i64) (extra: opt ([2 * n + 1]i32)) = match extra case #some xs -> xs[n] case #none -> 0
entry project [n] [m] (rows: [n][m]f32) (v: [m]f32) (_: [][3]f32) = map (dot v) rows
