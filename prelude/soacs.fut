-- | The parallel operations on arrays. Wherever one takes an operator `op` and an element `ne`, the
-- operator must be associative and leave any value unchanged when it is combined with `ne`.

-- | Applies `f` to each element.
def map 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x = intrinsics.map f as

-- | Another name for `map`@term.
def map1 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x = intrinsics.map f as

-- | Applies `f` at each position of two arrays.
def map2 'a 'b [n] 'x (f: a -> b -> x) (as: [n]a) (bs: [n]b) : *[n]x =
  intrinsics.map (\(a, b) -> f a b) (intrinsics.regroup (as, bs) : [n](a, b))

-- | Applies `f` at each position of three arrays.
def map3 'a 'b 'c [n] 'x (f: a -> b -> c -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n]x =
  intrinsics.map (\(a, b, c) -> f a b c) (intrinsics.regroup (as, bs, cs) : [n](a, b, c))

-- | Applies `f` at each position of four arrays.
def map4 'a 'b 'c 'd [n] 'x (f: a -> b -> c -> d -> x)
         (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n]x =
  intrinsics.map (\(a, b, c, d) -> f a b c d)
                 (intrinsics.regroup (as, bs, cs, ds) : [n](a, b, c, d))

-- | Applies `f` at each position of five arrays.
def map5 'a 'b 'c 'd 'e [n] 'x (f: a -> b -> c -> d -> e -> x)
         (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e) : *[n]x =
  intrinsics.map (\(a, b, c, d, e) -> f a b c d e)
                 (intrinsics.regroup (as, bs, cs, ds, es) : [n](a, b, c, d, e))

-- | Combines all the elements, keeping their order.
def reduce [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = intrinsics.reduce op ne as

-- | Combines the elements in any order, which is faster than `reduce`@term. The operator must also
-- commute.
def reduce_comm [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = intrinsics.reduce_comm op ne as

-- | Whether `f` holds of every element.
def all [n] 'a (f: a -> bool) (as: [n]a) : bool = reduce_comm (&&) true (map f as)

-- | Whether `f` holds of some element.
def any [n] 'a (f: a -> bool) (as: [n]a) : bool = reduce_comm (||) false (map f as)

-- | At each position, the reduction of the elements up to and including it.
def scan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a = intrinsics.scan op ne as

-- | At each position, the reduction of the elements before it.
def exscan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a =
  scan op ne (map (\i -> if i == 0 then ne else #[unsafe] as[i - 1]) (intrinsics.iota n))

-- | Combines `as[j]` into `dest[is[j]]` for every `j`, in any order: `f` must also commute. An
-- index that is out of bounds is skipped.
def reduce_by_index 'a [k] [n] (dest: *[k]a) (f: a -> a -> a) (ne: a)
                    (is: [n]i64) (as: [n]a) : *[k]a =
  intrinsics.hist dest f ne is as

-- | `reduce_by_index`@term into two dimensions.
def reduce_by_index_2d 'a [k] [n] [m] (dest: *[k][m]a) (f: a -> a -> a) (ne: a)
                       (is: [n](i64, i64)) (as: [n]a) : *[k][m]a =
  intrinsics.hist dest f ne is as

-- | `reduce_by_index`@term into three dimensions.
def reduce_by_index_3d 'a [k] [n] [m] [l] (dest: *[k][m][l]a) (f: a -> a -> a) (ne: a)
                       (is: [n](i64, i64, i64)) (as: [n]a) : *[k][m][l]a =
  intrinsics.hist dest f ne is as

-- | `reduce_by_index`@term into `k` bins that start as `ne`.
def hist 'a [n] (op: a -> a -> a) (ne: a) (k: i64) (is: [n]i64) (as: [n]a) : *[k]a =
  intrinsics.hist (intrinsics.replicate k ne) op ne is as

-- | Writes `vs[j]` to `dest[is[j]]` for every `j`. An index that is out of bounds is skipped. Where
-- different values go to one place, the result there is unspecified.
def scatter 't [k] [n] (dest: *[k]t) (is: [n]i64) (vs: [n]t) : *[k]t =
  intrinsics.scatter dest is vs

-- | `scatter`@term into two dimensions.
def scatter_2d 't [k] [n] [l] (dest: *[k][n]t) (is: [l](i64, i64)) (vs: [l]t) : *[k][n]t =
  intrinsics.scatter dest is vs

-- | `scatter`@term into three dimensions.
def scatter_3d 't [k] [n] [o] [l] (dest: *[k][n][o]t) (is: [l](i64, i64, i64)) (vs: [l]t)
               : *[k][n][o]t =
  intrinsics.scatter dest is vs

-- | `scatter`@term into `k` copies of `x`.
def spread 't [n] (k: i64) (x: t) (is: [n]i64) (vs: [n]t) : *[k]t =
  intrinsics.scatter (intrinsics.replicate k x) is vs

-- | The elements of which `p` holds, in their order.
def filter [n] 'a (p: a -> bool) (as: [n]a) : *[]a = intrinsics.filter p as

-- | The elements of which `p` holds, and the rest.
def partition [n] 'a (p: a -> bool) (as: [n]a) : ?[k].([k]a, [n - k]a) = intrinsics.partition p as

-- | The elements of which `p1` holds, those of the others of which `p2` does, and the rest.
def partition2 [n] 'a (p1: a -> bool) (p2: a -> bool) (as: [n]a)
               : ?[k][l].([k]a, [l]a, [n - k - l]a) =
  intrinsics.partition2 p1 p2 as

-- | Maps each element to a segment of any length and one more value. Gives the segments' lengths,
-- a flag at the start of each, their offsets, all of them joined, and the other values.
def flatmap [n] 'a 'b 'c (f: a -> ?[k].([k]b, c)) (as: [n]a)
            : ?[m].([n]i64, [m]bool, [n]i64, [m]b, [n]c) =
  -- `f` runs twice: to measure the segments, and to place them.
  let measured = map (\a -> let [k] (_: [k]b, other) = f a in (#[repeatable] intrinsics.opaque k, other)) as
  let lengths = map (.0) measured
  let offsets = exscan (+) 0 lengths
  let m = reduce_comm (+) 0 lengths
  let starts = map2 (\count offset -> if count == 0 then -1 else offset) lengths offsets
  -- Should a length differ after all, its segment still fills its own slots and no others.
  let place (joined: *intrinsics.acc ([m]b)) (a: a, offset: i64, count: i64) : intrinsics.acc ([m]b) =
    let [k] (segment: [k]b, _) = f a
    let given = #[repeatable] intrinsics.opaque k
    let element j =
      #[unsafe] if j < given then segment[j] else (#[blank] (intrinsics.scratch 1 : [1]b))[0]
    let write (joined: *intrinsics.acc ([m]b)) (j: i64) = intrinsics.acc_write joined (offset + j) (element j)
    in intrinsics.acc_stream joined write (intrinsics.iota count)
  in ( lengths
     , spread m false starts (intrinsics.replicate n true)
     , offsets
     , intrinsics.scatter_stream (intrinsics.scratch m) place
                                 (intrinsics.regroup (as, offsets, lengths) : [n](a, i64, i64))
     , map (.1) measured
     )

-- | `flatmap`@term without the other values.
def flatmap' [n] 'a 'b (f: a -> ?[k].[k]b) (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b) =
  let (lengths, flags, offsets, joined, _) = flatmap (\a -> (f a, ())) as
  in (lengths, flags, offsets, joined)
