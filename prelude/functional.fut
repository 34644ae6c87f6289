-- | Applying, composing and repeating functions.

-- | `x |> f` is `f x`.
def (|>) '^a '^b (x: a) (f: a -> b) : b = f x

-- | `f <| x` is `f x`.
def (<|) '^a '^b (f: a -> b) (x: a) = f x

-- | Composition: `f`, and then `g`.
def (>->) '^a '^b '^c (f: a -> b) (g: b -> c) (x: a) : c = g (f x)

-- | Composition: `g` after `f`.
def (<-<) '^a '^b '^c (g: b -> c) (f: a -> b) (x: a) : c = g (f x)

-- | Takes the two arguments in the other order.
def flip '^a '^b '^c (f: a -> b -> c) (b: b) (a: a) : c = f a b

-- | Takes one at a time the arguments that `f` takes as a pair.
def curry '^a '^b '^c (f: (a, b) -> c) (a: a) (b: b) : c = f (a, b)

-- | Takes as a pair the arguments that `f` takes one at a time.
def uncurry '^a '^b '^c (f: a -> b -> c) (a: a, b: b) : c = f a b

-- | The first argument, whatever the second.
def const '^a '^b (x: a) (_: b) : a = x

-- | The identity.
def id '^a (x: a) = x

-- | Applies `f` to its own result, `n` times in all.
def iterate 'a (n: i32) (f: a -> a) (x: a) = loop state = x for _step < n do f state

-- | Applies `f` to its own result, and stops at the first value of which `p` holds.
def iterate_until 'a (p: a -> bool) (f: a -> a) (x: a) = loop state = x while !(p state) do f state

-- | Applies `f` to its own result, and stops at the first value of which `p` does not hold.
def iterate_while 'a (p: a -> bool) (f: a -> a) (x: a) = loop state = x while p state do f state
