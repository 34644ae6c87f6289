-- | Making, cutting and reshaping arrays. A result without `*` is a view, and costs no copying.

import "soacs"
open import "zip"

-- | The size of the outer dimension.
def length [n] 't (_: [n]t) = n

-- | Whether there are no elements.
def null [n] 't (_: [n]t) = n == 0

-- | The first element. It fails on an empty array.
def head [n] 't (x: [n]t) = x[0]

-- | The last element. It fails on an empty array.
def last [n] 't (x: [n]t) = x[n - 1]

-- | All but the first element. It fails on an empty array.
def tail [n] 't (x: [n]t) : [n - 1]t = x[1:]

-- | All but the last element. It fails on an empty array.
def init [n] 't (x: [n]t) : [n - 1]t = x[:n - 1]

-- | The first `i` elements. It fails unless there are that many.
def take [n] 't (i: i64) (x: [n]t) : [i]t = x[:i]

-- | All but the first `i` elements. It fails unless there are that many.
def drop [n] 't (i: i64) (x: [n]t) : [n - i]t = x[i:]

-- | Checks the length, and records it in the type.
def sized [m] 't (n: i64) (xs: [m]t) : [n]t = xs :> [n]t

-- | Cuts an array where the sum in its type says.
def split [n] [m] 't (xs: [n + m]t) : ([n]t, [m]t) = (xs[:n], xs[n:][:m])

-- | The elements from last to first.
def reverse [n] 't (x: [n]t) : [n]t = #[unsafe] x[::-1]

-- | The elements of `xs`, and then those of `ys`.
def (++) [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys

-- | Another name for `++`@term.
def concat [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys

-- | The numbers from 0 up to but not including `n`.
def iota (n: i64) : *[n]i64 = intrinsics.iota n

-- | `iota`@term of the length.
def indices [n] 't (_: [n]t) : *[n]i64 = #[unsafe] intrinsics.iota n

-- | Moves every element `r` places towards the front, wrapping round. `r` may be negative.
def rotate [n] 't (r: i64) (a: [n]t) =
  let shift = #[unsafe] r % intrinsics.max n 1
  -- Either way the test is `i < n - shift`. Its form tells the compiler which outcome is rare.
  let (lead, limit) = if r < 0 then (shift - n, 0) else (0, n - shift)
  in map (\i -> #[unsafe] a[i + (if i + lead < limit then shift else shift - n)]) (indices a)

-- | `n` copies of `x`.
def replicate 't (n: i64) (x: t) : *[n]t = intrinsics.replicate n x

-- | `replicate`@term, with the count inferred from how the result is used.
def rep 't [n] (x: t) : *[n]t = intrinsics.replicate n x

-- | An equal value that shares storage with nothing, and so may be consumed.
def copy 't (a: t) : *t = intrinsics.copy a

-- | A copy that is really laid out in memory, in row-major order, and is not fused away.
def manifest 't (a: t) : *t = intrinsics.opaque (intrinsics.copy a)

-- | Merges the outer two dimensions, in row-major order.
def flatten [n] [m] 't (xs: [n][m]t) : [n * m]t = intrinsics.flatten xs

-- | `flatten`@term for three dimensions.
def flatten_3d [n] [m] [l] 't (xs: [n][m][l]t) : [n * m * l]t = flatten (flatten xs)

-- | `flatten`@term for four dimensions.
def flatten_4d [n] [m] [l] [k] 't (xs: [n][m][l][k]t) : [n * m * l * k]t = flatten (flatten_3d xs)

-- | Splits the outer dimension as the product in its type says.
def unflatten 't [n] [m] (xs: [n * m]t) : [n][m]t = intrinsics.unflatten n m xs

-- | `unflatten`@term into three dimensions.
def unflatten_3d 't [n] [m] [l] (xs: [n * m * l]t) : [n][m][l]t = unflatten (unflatten xs)

-- | `unflatten`@term into four dimensions.
def unflatten_4d 't [n] [m] [l] [k] (xs: [n * m * l * k]t) : [n][m][l][k]t =
  unflatten_3d (unflatten xs)

-- | Exchanges the outer two dimensions.
def transpose [n] [m] 't (a: [n][m]t) : [m][n]t = intrinsics.transpose a

-- | Whether every element is true.
def and [n] (xs: [n]bool) = reduce_comm (&&) true xs

-- | Whether some element is true.
def or [n] (xs: [n]bool) = reduce_comm (||) false xs

-- | A sequential fold from the first element. `f` need not be associative.
def foldl [n] 'a 'b (f: a -> b -> a) (acc: a) (bs: [n]b) : a = loop acc for b in bs do f acc b

-- | A sequential fold from the last element. `f` need not be associative.
def foldr [n] 'a 'b (f: b -> a -> a) (acc: a) (bs: [n]b) : a =
  loop acc for b in reverse bs do f b acc

-- | The array whose element at each index is `f` of that index.
def tabulate 'a (n: i64) (f: i64 -> a) : *[n]a = intrinsics.map f (intrinsics.iota n)

-- | `tabulate`@term in two dimensions.
def tabulate_2d 'a (n: i64) (m: i64) (f: i64 -> i64 -> a) : *[n][m]a =
  tabulate n (\i -> tabulate m (f i))

-- | `tabulate`@term in three dimensions.
def tabulate_3d 'a (n: i64) (m: i64) (o: i64) (f: i64 -> i64 -> i64 -> a) : *[n][m][o]a =
  tabulate n (\i -> tabulate_2d m o (f i))
