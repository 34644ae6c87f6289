-- | What every program can use without importing it.

open import "soacs"
open import "array"
open import "math"
open import "functional"
open import "ad"

-- | Short for `f32.i32`.
def r32 (x: i32) : f32 = f32.i32 x

-- | Short for `f64.i32`.
def r64 (x: i32) : f64 = f64.i32 x

-- | Short for `i32.f32`, which truncates.
def t32 (x: f32) : i32 = i32.f32 x

-- | Short for `i32.f64`, which truncates.
def t64 (x: f64) : i32 = i32.f64 x

-- | `!` as a function.
def not (x: bool) : bool = !x

-- | The identity, but the optimiser cannot see through it.
def opaque 't (x: t) : t = intrinsics.opaque x

-- | The identity, but it prints the value on standard error.
def trace 't (x: t) : t = #[trace(trace)] x

-- | The identity. It marks a place of interest to a debugger.
def break 't (x: t) : t = x
