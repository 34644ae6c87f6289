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

module type numeric = {
  include from_prim
  val to_i64 : t -> i64
  val (+) : t -> t -> t
  val (-) : t -> t -> t
  val (*) : t -> t -> t
  val (/) : t -> t -> t
  val (%) : t -> t -> t
  val (**) : t -> t -> t
  val (==) : t -> t -> bool
  val (!=) : t -> t -> bool
  val (<) : t -> t -> bool
  val (<=) : t -> t -> bool
  val (>) : t -> t -> bool
  val (>=) : t -> t -> bool
  val neg : t -> t
  val abs : t -> t

  -- | One, zero or minus one; of a NaN, a NaN.
  val sgn : t -> t

  -- | These pass over a NaN in favour of a number.
  val max : t -> t -> t
  val min : t -> t -> t

  -- | The extremes, which for a float are the infinities.
  val highest : t
  val lowest : t

  -- | Of an empty array these give zero, one, `lowest` and `highest`.
  val sum [n] : [n]t -> t
  val product [n] : [n]t -> t
  val maximum [n] : [n]t -> t
  val minimum [n] : [n]t -> t
}

module type integral = {
  include numeric

  -- | Division that rounds towards zero, where `/` and `%` round down.
  val (//) : t -> t -> t
  val (%%) : t -> t -> t

  val (&) : t -> t -> t
  val (|) : t -> t -> t
  val (^) : t -> t -> t
  val not : t -> t

  -- | `>>` keeps the sign of a signed type, and `>>>` always shifts in zeros.
  val (<<) : t -> t -> t
  val (>>) : t -> t -> t
  val (>>>) : t -> t -> t

  -- | Bits are numbered from the least significant, and the number is the first argument.
  val num_bits : i32
  val get_bit : i32 -> t -> i32
  val set_bit : i32 -> t -> i32 -> t

  -- | How many bits are set, and how many zeros lead and trail.
  val popc : t -> i32
  val clz : t -> i32
  val ctz : t -> i32

  -- | The upper half of the full product; `mad_hi` adds `c` to it.
  val mul_hi : (x: t) -> (y: t) -> t
  val mad_hi : (a: t) -> (b: t) -> (c: t) -> t
}

module type real = {
  include numeric
  val to_f64 : t -> f64

  -- | From a numerator and a denominator.
  val from_fraction : i64 -> i64 -> t

  val inf : t
  val nan : t
  val pi : t
  val e : t
  val isinf : t -> bool
  val isnan : t -> bool

  -- | `round` takes a half to the even neighbour.
  val ceil : t -> t
  val floor : t -> t
  val trunc : t -> t
  val round : t -> t

  val recip : t -> t
  val sqrt : t -> t
  val rsqrt : t -> t
  val cbrt : t -> t
  val exp : t -> t
  val log : t -> t
  val log2 : t -> t
  val log10 : t -> t
  val log1p : t -> t
  val sin : t -> t
  val cos : t -> t
  val tan : t -> t
  val asin : t -> t
  val acos : t -> t
  val atan : t -> t
  val sinh : t -> t
  val cosh : t -> t
  val tanh : t -> t
  val asinh : t -> t
  val acosh : t -> t
  val atanh : t -> t
  val gamma : t -> t
  val lgamma : t -> t
  val erf : t -> t
  val erfc : t -> t
  val atan2 : t -> t -> t
  val hypot : t -> t -> t

  -- | Trigonometry with angles in half turns.
  val sinpi : t -> t
  val cospi : t -> t
  val tanpi : t -> t
  val asinpi : t -> t
  val acospi : t -> t
  val atanpi : t -> t
  val atan2pi : t -> t -> t

  -- | The point between the first two arguments, as the third goes from zero to one.
  val lerp : t -> t -> t -> t

  -- | `a * b + c`. Only `fma` promises to round once.
  val mad : (a: t) -> (b: t) -> (c: t) -> t
  val fma : (a: t) -> (b: t) -> (c: t) -> t
}

module type float = {
  include real

  -- | The unsigned type that holds the encoding.
  type int_t
  val from_bits : int_t -> t
  val to_bits : t -> int_t
  val num_bits : i32
  val get_bit : i32 -> t -> i32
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

module bool : from_prim with t = bool = conversions {type t = bool}
module i8 = integer {type t = i8 def bits = 8i32 def lowest = -128i8}
module i16 = integer {type t = i16 def bits = 16i32 def lowest = -32768i16}
module i32 = integer {type t = i32 def bits = 32i32 def lowest = -2147483648i32}
module i64 = integer {type t = i64 def bits = 64i32 def lowest = -9223372036854775808i64}
module u8 = integer {type t = u8 def bits = 8i32 def lowest = 0u8}
module u16 = integer {type t = u16 def bits = 16i32 def lowest = 0u16}
module u32 = integer {type t = u32 def bits = 32i32 def lowest = 0u32}
module u64 = integer {type t = u64 def bits = 64i32 def lowest = 0u64}
module f16 = floating u16 {type t = f16 def epsilon = 0.0009765625f16}
module f32 = floating u32 {type t = f32 def epsilon = 1.1920928955078125e-7f32}
module f64 = floating u64 {type t = f64 def epsilon = 2.220446049250313e-16f64}
