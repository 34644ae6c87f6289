-- | Automatic differentiation. A name that ends in 2 gives `f x` as well as the derivative.

import "soacs"

-- | Forward mode: the Jacobian of `f` at `x`, times the tangent `x'`.
def jvp2 'a 'b (f: a -> b) (x: a) (x': a) : (b, b) = intrinsics.jvp2 f x x'

-- | `jvp2`@term without `f x`.
def jvp 'a 'b (f: a -> b) (x: a) (x': a) : b = (jvp2 f x x').1

-- | Reverse mode: the adjoint `y'`, times the Jacobian of `f` at `x`.
def vjp2 'a 'b (f: a -> b) (x: a) (y': b) : (b, a) = intrinsics.vjp2 f x y'

-- | `vjp2`@term without `f x`.
def vjp 'a 'b (f: a -> b) (x: a) (y': b) : a = (vjp2 f x y').1

-- | `jvp`@term for many tangents.
def jmp 'a 'b [n] (f: a -> b) (x: a) (x': [n]a) : [n]b = map (jvp f x) x'

-- | `f x`, and `jmp`@term.
def jmp2 'a 'b [n] (f: a -> b) (x: a) (x': [n]a) : (b, [n]b) = (f x, jmp f x x')

-- | `vjp`@term for many adjoints.
def mjp 'a 'b [n] (f: a -> b) (x: a) (y': [n]b) : [n]a = map (vjp f x) y'

-- | `f x`, and `mjp`@term.
def mjp2 'a 'b [n] (f: a -> b) (x: a) (y': [n]b) : (b, [n]a) = (f x, mjp f x y')

-- | `f x`, with a reverse derivative of one's own: `f'` takes the result and its adjoint, and gives
-- the adjoint of `x`. Whatever else `f` depends on gets none. Forward mode differentiates `f`.
def with_vjp 'a 'b (f: a -> b) (f': (res: b) -> (b_adj: b) -> a) (x: a) : b =
  intrinsics.with_vjp f f' x

-- | `with_vjp`@term, where `f` first gives whatever `f'` needs besides the adjoint.
def with_vjp_tape 'a 'b 'c (f: a -> (c, b)) (f': (c, b) -> a) (x: a) : b =
  (with_vjp f (\taped adjoints -> f' (taped.0, adjoints.1)) x).1
