-- | What the compiler itself provides, as the module `intrinsics`. The types here are often wider
-- than the operations: the rest of the prelude applies each only where it makes sense.

module type intrinsics = {
  -- Numbers. The type of the operands picks the instruction.

  val (+) 'a : a -> a -> *a
  val (-) 'a : a -> a -> *a
  val (*) 'a : a -> a -> *a
  val (/) 'a : a -> a -> *a
  val (%) 'a : a -> a -> *a
  val (//) 'a : a -> a -> *a
  val (%%) 'a : a -> a -> *a
  val (**) 'a : a -> a -> *a
  val (&) 'a : a -> a -> *a
  val (|) 'a : a -> a -> *a
  val (^) 'a : a -> a -> *a
  val (<<) 'a : a -> a -> *a
  val (>>) 'a : a -> a -> *a
  val (>>>) 'a : a -> a -> *a
  val (==) 'a : a -> a -> bool
  val (!=) 'a : a -> a -> bool
  val (<) 'a : a -> a -> bool
  val (<=) 'a : a -> a -> bool
  val (>) 'a : a -> a -> bool
  val (>=) 'a : a -> a -> bool
  val neg 'a : a -> *a
  val not 'a : a -> *a
  val abs 'a : a -> *a
  val sgn 'a : a -> *a
  val min 'a : a -> a -> *a
  val max 'a : a -> a -> *a
  val mul_hi 'a : a -> a -> *a
  val popc 'a : a -> *a
  val clz 'a : a -> *a
  val ctz 'a : a -> *a
  val floor 'a : a -> *a
  val ceil 'a : a -> *a
  val trunc 'a : a -> *a
  val round 'a : a -> *a
  val sqrt 'a : a -> *a
  val cbrt 'a : a -> *a
  val exp 'a : a -> *a
  val log 'a : a -> *a
  val log2 'a : a -> *a
  val log10 'a : a -> *a
  val log1p 'a : a -> *a
  val sin 'a : a -> *a
  val cos 'a : a -> *a
  val tan 'a : a -> *a
  val sinpi 'a : a -> *a
  val cospi 'a : a -> *a
  val tanpi 'a : a -> *a
  val asin 'a : a -> *a
  val acos 'a : a -> *a
  val atan 'a : a -> *a
  val sinh 'a : a -> *a
  val cosh 'a : a -> *a
  val tanh 'a : a -> *a
  val asinh 'a : a -> *a
  val acosh 'a : a -> *a
  val atanh 'a : a -> *a
  val gamma 'a : a -> *a
  val lgamma 'a : a -> *a
  val erf 'a : a -> *a
  val erfc 'a : a -> *a
  val atan2 'a : a -> a -> *a
  val hypot 'a : a -> a -> *a
  val ldexp 'a : a -> a -> *a
  val nextafter 'a : a -> a -> *a
  val copysign 'a : a -> a -> *a
  val fma 'a : a -> a -> a -> *a

  -- | The nearest value of another primitive type.
  val convert 'a 'b : a -> b

  -- | The same bits, as another type of that width.
  val reinterpret 'a 'b : a -> b

  -- Arrays.

  val opaque 'a : a -> a
  val copy 'a : a -> *a
  val iota : (n: i64) -> *[n]i64
  val replicate 'a : (n: i64) -> a -> *[n]a

  -- | An array whose elements are unspecified.
  val scratch 'a : (n: i64) -> *[n]a

  val concat [n] [m] 'a : [n]a -> [m]a -> *[n + m]a
  val transpose [n] [m] 'a : [n][m]a -> [m][n]a
  val flatten [n] [m] 'a : [n][m]a -> [n * m]a
  val unflatten [k] 'a : (n: i64) -> (m: i64) -> [k]a -> [n][m]a

  -- | A tuple of arrays as an array of tuples, or the reverse. Both are stored alike.
  val regroup 'a 'b : a -> b

  -- | Reads at an offset, with a count and a stride for each dimension of the result.
  val flat_index_2d [k] 'a : [k]a -> i64 -> (n: i64) -> i64 -> (m: i64) -> i64 -> [n][m]a

  val flat_index_3d [k] 'a :
    [k]a -> i64 -> (n: i64) -> i64 -> (m: i64) -> i64 -> (l: i64) -> i64 -> [n][m][l]a

  val flat_index_4d [k] 'a :
    [k]a -> i64 -> (n: i64) -> i64 -> (m: i64) -> i64 -> (l: i64) -> i64 -> (o: i64) -> i64
    -> [n][m][l][o]a

  -- | Writes at an offset, with a stride for each dimension of the values.
  val flat_update_2d [k] [n] [m] 'a : *[k]a -> i64 -> i64 -> i64 -> [n][m]a -> *[k]a

  val flat_update_3d [k] [n] [m] [l] 'a : *[k]a -> i64 -> i64 -> i64 -> i64 -> [n][m][l]a -> *[k]a

  val flat_update_4d [k] [n] [m] [l] [o] 'a :
    *[k]a -> i64 -> i64 -> i64 -> i64 -> i64 -> [n][m][l][o]a -> *[k]a

  -- Parallel operations. An `index` is an i64, or a tuple of one for each dimension.

  val map [n] 'a 'b : (a -> b) -> [n]a -> *[n]b
  val reduce [n] 'a : (a -> a -> a) -> a -> [n]a -> a
  val reduce_comm [n] 'a : (a -> a -> a) -> a -> [n]a -> a
  val scan [n] 'a : (a -> a -> a) -> a -> [n]a -> *[n]a
  val hist [n] 'bins 'index 'a : *bins -> (a -> a -> a) -> a -> [n]index -> [n]a -> *bins
  val scatter [n] 'cells 'index 'a : *cells -> [n]index -> [n]a -> *cells
  val filter [n] 'a : (a -> bool) -> [n]a -> *[]a
  val partition [n] 'a : (a -> bool) -> [n]a -> ?[k].([k]a, [n - k]a)

  val partition2 [n] 'a :
    (a -> bool) -> (a -> bool) -> [n]a -> ?[k][l].([k]a, [l]a, [n - k - l]a)

  -- | A write-only view of an array, through which each step of a stream may write many times.
  type~ acc 'array

  val acc_write [k] 'a : *acc ([k]a) -> i64 -> a -> *acc ([k]a)

  val acc_stream [k] [n] 'a 'b :
    *acc ([k]a) -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *acc ([k]a)

  val scatter_stream [k] [n] 'a 'b :
    *[k]a -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *[k]a

  val hist_stream [k] [n] 'a 'b :
    *[k]a -> (a -> a -> a) -> a -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *[k]a

  -- Differentiation.

  val jvp2 'a 'b : (a -> b) -> a -> a -> (b, b)
  val vjp2 'a 'b : (a -> b) -> a -> b -> (b, a)
  val with_vjp 'a 'b : (a -> b) -> (b -> b -> a) -> a -> b
}
