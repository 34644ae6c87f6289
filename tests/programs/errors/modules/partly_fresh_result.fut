-- The second component is the argument, which a caller could then update.
-- ==
-- error: must promise, with `\*`, that its result has no aliases

module m : {val f [n] : [n]i32 -> *([n]i32, [n]i32)} = {
  def f [n] (xs: [n]i32) : (*[n]i32, [n]i32) = (copy xs, xs)
}
