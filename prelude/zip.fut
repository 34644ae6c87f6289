-- | Between tuples of arrays and arrays of tuples. Zipping gives a fresh array, whose copying is
-- optimised away unless it is needed.

-- | Pairs the elements of two arrays.
def zip [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) =
  intrinsics.copy (intrinsics.regroup (as, bs))

-- | Another name for `zip`@term.
def zip2 [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) = zip as bs

-- | `zip`@term for three arrays.
def zip3 [n] 'a 'b 'c (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n](a, b, c) =
  intrinsics.copy (intrinsics.regroup (as, bs, cs))

-- | `zip`@term for four arrays.
def zip4 [n] 'a 'b 'c 'd (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n](a, b, c, d) =
  intrinsics.copy (intrinsics.regroup (as, bs, cs, ds))

-- | `zip`@term for five arrays.
def zip5 [n] 'a 'b 'c 'd 'e (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e)
         : *[n](a, b, c, d, e) =
  intrinsics.copy (intrinsics.regroup (as, bs, cs, ds, es))

-- | The first halves of the pairs, and the second halves.
def unzip [n] 'a 'b (xs: [n](a, b)) : ([n]a, [n]b) = intrinsics.regroup xs

-- | Another name for `unzip`@term.
def unzip2 [n] 'a 'b (xs: [n](a, b)) : ([n]a, [n]b) = intrinsics.regroup xs

-- | `unzip`@term for tuples of three.
def unzip3 [n] 'a 'b 'c (xs: [n](a, b, c)) : ([n]a, [n]b, [n]c) = intrinsics.regroup xs

-- | `unzip`@term for tuples of four.
def unzip4 [n] 'a 'b 'c 'd (xs: [n](a, b, c, d)) : ([n]a, [n]b, [n]c, [n]d) =
  intrinsics.regroup xs

-- | `unzip`@term for tuples of five.
def unzip5 [n] 'a 'b 'c 'd 'e (xs: [n](a, b, c, d, e)) : ([n]a, [n]b, [n]c, [n]d, [n]e) =
  intrinsics.regroup xs
