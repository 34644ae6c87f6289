-- | A module for each primitive type, and the module types for writing code over any of them.

-- | Conversions, each named after the type that it takes. Integers wrap, and keep their sign only
-- if neither type is unsigned. Floats are truncated, and whatever is not zero is true.
module type from_prim = {
  type t
  val i8 : i8 -> t
  val i16 : i16 -> t
  val i32 : i32 -> t
  val i64 : i64 -> t
  val u8 : u8 -> t
  val u16 : u16 -> t
  val u32 : u32 -> t
  val u64 : u64 -> t
  val f16 : f16 -> t
  val f32 : f32 -> t
  val f64 : f64 -> t
  val bool : bool -> t
}

-- | What integers and floats have in common.
module type numeric = {
  include from_prim

  -- | As `i64` would convert it.
  val to_i64 : t -> i64

  val (+) : t -> t -> t
  val (-) : t -> t -> t
  val (*) : t -> t -> t

  -- | An integer quotient is rounded down.
  val (/) : t -> t -> t

  -- | The remainder, with the sign of the divisor for integers and of the dividend for floats.
  val (%) : t -> t -> t

  -- | Raises to a power.
  val (**) : t -> t -> t

  val (==) : t -> t -> bool
  val (!=) : t -> t -> bool
  val (<) : t -> t -> bool
  val (<=) : t -> t -> bool
  val (>) : t -> t -> bool
  val (>=) : t -> t -> bool

  -- | With the opposite sign.
  val neg : t -> t

  -- | The magnitude.
  val abs : t -> t

  -- | One, zero or minus one; of a NaN, a NaN.
  val sgn : t -> t

  -- | The greater. It passes over a NaN in favour of a number.
  val max : t -> t -> t

  -- | The lesser. It passes over a NaN in favour of a number.
  val min : t -> t -> t

  -- | The greatest value, which for a float is infinity.
  val highest : t

  -- | The least value, which for a float is minus infinity.
  val lowest : t

  -- | Of an empty array, zero.
  val sum [n] : [n]t -> t

  -- | Of an empty array, one.
  val product [n] : [n]t -> t

  -- | Of an empty array, `lowest`@term.
  val maximum [n] : [n]t -> t

  -- | Of an empty array, `highest`@term.
  val minimum [n] : [n]t -> t
}

-- | Integers, whose arithmetic wraps around.
module type integral = {
  include numeric

  -- | Division that rounds towards zero, where `/` rounds down.
  val (//) : t -> t -> t

  -- | The remainder of `//`, with the sign of the dividend.
  val (%%) : t -> t -> t

  -- | Bitwise and.
  val (&) : t -> t -> t

  -- | Bitwise or.
  val (|) : t -> t -> t

  -- | Bitwise exclusive or.
  val (^) : t -> t -> t

  -- | Flips every bit.
  val not : t -> t

  -- | Shifts left.
  val (<<) : t -> t -> t

  -- | Shifts right, and keeps the sign of a signed type.
  val (>>) : t -> t -> t

  -- | Shifts right, and always shifts in zeros.
  val (>>>) : t -> t -> t

  -- | The width of the type.
  val num_bits : i32

  -- | Zero or one. The first argument numbers the bit, from the least significant.
  val get_bit : i32 -> t -> i32

  -- | Makes the bit with that number the last argument, which is zero or one.
  val set_bit : i32 -> t -> i32 -> t

  -- | How many bits are set.
  val popc : t -> i32

  -- | How many zeros lead.
  val clz : t -> i32

  -- | How many zeros trail.
  val ctz : t -> i32

  -- | The upper half of the full product.
  val mul_hi : (x: t) -> (y: t) -> t

  -- | `mul_hi a b + c`.
  val mad_hi : (a: t) -> (b: t) -> (c: t) -> t
}

-- | Numbers with fractions, and the elementary functions. Angles are in radians.
module type real = {
  include numeric

  -- | As `f64` would convert it.
  val to_f64 : t -> f64

  -- | From a numerator and a denominator.
  val from_fraction : i64 -> i64 -> t

  -- | Positive infinity.
  val inf : t

  -- | Not a number.
  val nan : t

  -- | Half a turn.
  val pi : t

  -- | The base of `exp`@term and `log`@term.
  val e : t

  -- | Whether it is either infinity.
  val isinf : t -> bool

  -- | Whether it is not a number.
  val isnan : t -> bool

  -- | Rounds up.
  val ceil : t -> t

  -- | Rounds down.
  val floor : t -> t

  -- | Rounds towards zero.
  val trunc : t -> t

  -- | Rounds to the nearest integer, and a half to the even one.
  val round : t -> t

  -- | One over it.
  val recip : t -> t

  -- | The square root.
  val sqrt : t -> t

  -- | One over the square root.
  val rsqrt : t -> t

  -- | The cube root.
  val cbrt : t -> t

  -- | `e`@term to this power.
  val exp : t -> t

  -- | The natural logarithm.
  val log : t -> t

  -- | The logarithm to base 2.
  val log2 : t -> t

  -- | The logarithm to base 10.
  val log10 : t -> t

  -- | `log (1 + x)`, which stays accurate for a small `x`.
  val log1p : t -> t

  -- | The sine.
  val sin : t -> t

  -- | The cosine.
  val cos : t -> t

  -- | The tangent.
  val tan : t -> t

  -- | The inverse of `sin`@term.
  val asin : t -> t

  -- | The inverse of `cos`@term.
  val acos : t -> t

  -- | The inverse of `tan`@term.
  val atan : t -> t

  -- | The hyperbolic sine.
  val sinh : t -> t

  -- | The hyperbolic cosine.
  val cosh : t -> t

  -- | The hyperbolic tangent.
  val tanh : t -> t

  -- | The inverse of `sinh`@term.
  val asinh : t -> t

  -- | The inverse of `cosh`@term.
  val acosh : t -> t

  -- | The inverse of `tanh`@term.
  val atanh : t -> t

  -- | The gamma function.
  val gamma : t -> t

  -- | The logarithm of the magnitude of `gamma`@term.
  val lgamma : t -> t

  -- | The error function.
  val erf : t -> t

  -- | One minus `erf`@term, which stays accurate for a large argument.
  val erfc : t -> t

  -- | `atan2 y x` is the angle of the point `(x, y)`.
  val atan2 : t -> t -> t

  -- | The distance of a point from the origin.
  val hypot : t -> t -> t

  -- | `sin`@term, with the angle in half turns.
  val sinpi : t -> t

  -- | `cos`@term, with the angle in half turns.
  val cospi : t -> t

  -- | `tan`@term, with the angle in half turns.
  val tanpi : t -> t

  -- | The inverse of `sinpi`@term.
  val asinpi : t -> t

  -- | The inverse of `cospi`@term.
  val acospi : t -> t

  -- | The inverse of `tanpi`@term.
  val atanpi : t -> t

  -- | `atan2`@term, with the angle in half turns.
  val atan2pi : t -> t -> t

  -- | The point between the first two arguments, as the third goes from zero to one.
  val lerp : t -> t -> t -> t

  -- | `a * b + c`, rounded once or twice.
  val mad : (a: t) -> (b: t) -> (c: t) -> t

  -- | `a * b + c`, rounded once.
  val fma : (a: t) -> (b: t) -> (c: t) -> t
}

-- | Real numbers with an IEEE 754 encoding.
module type float = {
  include real

  -- | The unsigned type that holds the encoding.
  type int_t

  -- | The number with this encoding.
  val from_bits : int_t -> t

  -- | Its encoding.
  val to_bits : t -> int_t

  -- | The width of the type.
  val num_bits : i32

  -- | Zero or one. The first argument numbers the bit, from the least significant.
  val get_bit : i32 -> t -> i32

  -- | Makes the bit with that number the last argument, which is zero or one.
  val set_bit : i32 -> t -> i32 -> t

  -- | The gap between one and the next number.
  val epsilon : t

  -- | The neighbour of `x` in the direction of `y`.
  val nextafter : (x: t) -> (y: t) -> t

  -- | Multiplies by a power of two.
  val ldexp : t -> i32 -> t

  -- | The magnitude of `x` with the sign of `y`.
  val copysign : (x: t) -> (y: t) -> t
}

-- Most members of the modules below are intrinsics, which the module types narrow to one type.

local module conversions (P: {type t}) = {
  type t = P.t
  def i8 (x: i8) : t = intrinsics.convert x
  def i16 (x: i16) : t = intrinsics.convert x
  def i32 (x: i32) : t = intrinsics.convert x
  def i64 (x: i64) : t = intrinsics.convert x
  def u8 (x: u8) : t = intrinsics.convert x
  def u16 (x: u16) : t = intrinsics.convert x
  def u32 (x: u32) : t = intrinsics.convert x
  def u64 (x: u64) : t = intrinsics.convert x
  def f16 (x: f16) : t = intrinsics.convert x
  def f32 (x: f32) : t = intrinsics.convert x
  def f64 (x: f64) : t = intrinsics.convert x
  def bool (x: bool) : t = intrinsics.convert x
}

local module number (P: {type t val lowest : t val highest : t}) = {
  open intrinsics
  open conversions P
  def lowest = P.lowest
  def highest = P.highest
  def to_i64 (x: t) : i64 = convert x
  def sum [n] (xs: [n]t) = reduce_comm (+) (i32 0) xs
  def product [n] (xs: [n]t) = reduce_comm (*) (i32 1) xs
  def maximum [n] (xs: [n]t) = reduce_comm max lowest xs
  def minimum [n] (xs: [n]t) = reduce_comm min highest xs
}

local module integer (P: {type t val bits : i32 val lowest : t}) : integral with t = P.t = {
  open number {type t = P.t def lowest = P.lowest def highest = intrinsics.not P.lowest}
  def num_bits = P.bits
  def get_bit (bit: i32) (x: t) : i32 = convert ((x >> i32 bit) & i32 1)
  def set_bit (bit: i32) (x: t) (value: i32) = (x & not (i32 1 << i32 bit)) | (i32 value << i32 bit)
  def popc (x: t) : i32 = convert (intrinsics.popc x)
  def clz (x: t) : i32 = convert (intrinsics.clz x)
  def ctz (x: t) : i32 = convert (intrinsics.ctz x)
  def mad_hi (a: t) (b: t) (c: t) = mul_hi a b + c
}

local module floating (Bits: integral) (P: {type t val epsilon : t})
  : float with t = P.t with int_t = Bits.t = {
  def inf : P.t = intrinsics.convert (1f64 / 0)
  open number {type t = P.t def lowest = intrinsics.neg inf def highest = inf}
  def nan = f32 (reinterpret 0x7fc00000u32)
  def pi = f64 3.141592653589793
  def e = f64 2.718281828459045
  def epsilon = P.epsilon
  def isinf (x: t) = abs x == inf
  def isnan (x: t) = x != x
  def to_f64 (x: t) : f64 = convert x
  def from_fraction (above: i64) (below: i64) = i64 above / i64 below
  def recip (x: t) = i32 1 / x
  def rsqrt (x: t) = recip (sqrt x)
  def asinpi (x: t) = asin x / pi
  def acospi (x: t) = acos x / pi
  def atanpi (x: t) = atan x / pi
  def atan2pi (y: t) (x: t) = atan2 y x / pi
  def lerp (from: t) (to: t) (weight: t) = from + (to - from) * weight
  def mad (a: t) (b: t) (c: t) = a * b + c
  def ldexp (x: t) (exponent: i32) = intrinsics.ldexp x (i32 exponent)

  type int_t = Bits.t
  def from_bits (bits: int_t) : t = reinterpret bits
  def to_bits (x: t) : int_t = reinterpret x
  def num_bits = Bits.num_bits
  def get_bit (bit: i32) (x: t) = Bits.get_bit bit (to_bits x)
  def set_bit (bit: i32) (x: t) (value: i32) = from_bits (Bits.set_bit bit (to_bits x) value)
}

-- | Conversions to truth values.
module bool : from_prim with t = bool = conversions {type t = bool}

-- | Signed integers of 8 bits.
module i8 = integer {type t = i8 def bits = 8i32 def lowest = -128i8}

-- | Signed integers of 16 bits.
module i16 = integer {type t = i16 def bits = 16i32 def lowest = -32768i16}

-- | Signed integers of 32 bits.
module i32 = integer {type t = i32 def bits = 32i32 def lowest = -2147483648i32}

-- | Signed integers of 64 bits.
module i64 = integer {type t = i64 def bits = 64i32 def lowest = -9223372036854775808i64}

-- | Unsigned integers of 8 bits.
module u8 = integer {type t = u8 def bits = 8i32 def lowest = 0u8}

-- | Unsigned integers of 16 bits.
module u16 = integer {type t = u16 def bits = 16i32 def lowest = 0u16}

-- | Unsigned integers of 32 bits.
module u32 = integer {type t = u32 def bits = 32i32 def lowest = 0u32}

-- | Unsigned integers of 64 bits.
module u64 = integer {type t = u64 def bits = 64i32 def lowest = 0u64}

-- | Floats of half precision.
module f16 = floating u16 {type t = f16 def epsilon = 0.0009765625f16}

-- | Floats of single precision.
module f32 = floating u32 {type t = f32 def epsilon = 1.1920928955078125e-7f32}

-- | Floats of double precision.
module f64 = floating u64 {type t = f64 def epsilon = 2.220446049250313e-16f64}
