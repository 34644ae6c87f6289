-- | Making, cutting and reshaping arrays. A result without `*` is a view, and costs no copying.

import "soacs"
open import "zip"

def length [n] 't (_: [n]t) = n
def null [n] 't (_: [n]t) = n == 0

-- | One end of an array, or all but that end. These four fail on an empty array.
def head [n] 't (x: [n]t) = x[0]

def last [n] 't (x: [n]t) = x[n - 1]
def tail [n] 't (x: [n]t) : [n - 1]t = x[1:]
def init [n] 't (x: [n]t) : [n - 1]t = x[:n - 1]

-- | The first `i` elements, or the others. Both fail unless there are that many.
def take [n] 't (i: i64) (x: [n]t) : [i]t = x[:i]

def drop [n] 't (i: i64) (x: [n]t) : [n - i]t = x[i:]

-- | Checks the length, and records it in the type.
def sized [m] 't (n: i64) (xs: [m]t) : [n]t = xs :> [n]t

-- | Cuts an array where the sum in its type says.
def split [n] [m] 't (xs: [n + m]t) : ([n]t, [m]t) = (xs[:n], xs[n:][:m])

def reverse [n] 't (x: [n]t) : [n]t = #[unsafe] x[::-1]

def (++) [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys
def concat [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys

-- | The numbers from 0 up to but not including `n`.
def iota (n: i64) : *[n]i64 = intrinsics.iota n

def indices [n] 't (_: [n]t) : *[n]i64 = #[unsafe] intrinsics.iota n

-- | Moves every element `r` places towards the front, wrapping round. `r` may be negative.
def rotate [n] 't (r: i64) (a: [n]t) =
  let shift = #[unsafe] r % intrinsics.max n 1
  -- Either way the test is `i < n - shift`. Its form tells the compiler which outcome is rare.
  let (lead, limit) = if r < 0 then (shift - n, 0) else (0, n - shift)
  in map (\i -> #[unsafe] a[i + (if i + lead < limit then shift else shift - n)]) (indices a)

def replicate 't (n: i64) (x: t) : *[n]t = intrinsics.replicate n x

-- | `replicate`, with the count inferred from how the result is used.
def rep 't [n] (x: t) : *[n]t = intrinsics.replicate n x

-- | An equal value that shares storage with nothing, and so may be consumed.
def copy 't (a: t) : *t = intrinsics.copy a

-- | A copy that is really laid out in memory, in row-major order, and is not fused away.
def manifest 't (a: t) : *t = intrinsics.opaque (intrinsics.copy a)

-- | Merges the outer dimensions, in row-major order.
def flatten [n] [m] 't (xs: [n][m]t) : [n * m]t = intrinsics.flatten xs

def flatten_3d [n] [m] [l] 't (xs: [n][m][l]t) : [n * m * l]t = flatten (flatten xs)
def flatten_4d [n] [m] [l] [k] 't (xs: [n][m][l][k]t) : [n * m * l * k]t = flatten (flatten_3d xs)

-- | Splits the outer dimension as the product in its type says.
def unflatten 't [n] [m] (xs: [n * m]t) : [n][m]t = intrinsics.unflatten n m xs

def unflatten_3d 't [n] [m] [l] (xs: [n * m * l]t) : [n][m][l]t = unflatten (unflatten xs)

def unflatten_4d 't [n] [m] [l] [k] (xs: [n * m * l * k]t) : [n][m][l][k]t =
  unflatten_3d (unflatten xs)

def transpose [n] [m] 't (a: [n][m]t) : [m][n]t = intrinsics.transpose a

def and [n] (xs: [n]bool) = reduce_comm (&&) true xs
def or [n] (xs: [n]bool) = reduce_comm (||) false xs

-- | Sequential folds, from the first element and from the last. `f` need not be associative.
def foldl [n] 'a 'b (f: a -> b -> a) (acc: a) (bs: [n]b) : a = loop acc for b in bs do f acc b

def foldr [n] 'a 'b (f: b -> a -> a) (acc: a) (bs: [n]b) : a =
  loop acc for b in reverse bs do f b acc

-- | The array whose element at each index is `f` of that index.
def tabulate 'a (n: i64) (f: i64 -> a) : *[n]a = intrinsics.map f (intrinsics.iota n)

def tabulate_2d 'a (n: i64) (m: i64) (f: i64 -> i64 -> a) : *[n][m]a =
  tabulate n (\i -> tabulate m (f i))

def tabulate_3d 'a (n: i64) (m: i64) (o: i64) (f: i64 -> i64 -> i64 -> a) : *[n][m][o]a =
  tabulate n (\i -> tabulate_2d m o (f i))
