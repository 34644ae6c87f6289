-- The function that a local one takes may give sizes that depend on its arguments.
-- ==
-- input { 2i64 true } output { [0i64, 1i64] }
-- input { 2i64 false } output { [7i64, 7i64] }

def sevens (n: i64) : [n]i64 = replicate n 7

def main (n: i64) (counts: bool) : []i64 =
  let make f = f n
  in if counts then make iota else make sevens
