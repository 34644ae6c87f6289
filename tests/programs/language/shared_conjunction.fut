-- A condition whose parts are shared is not taken apart as if it were a tree.
-- ==
-- input { 100i64 } output { 100i64 }
-- input { 30i64 } error: .

def narrow (n: i64) (holds: bool) (k: i64) = (holds && n > k) && (holds && n != 77 * k)

def main (n: i64) = assert (#[unroll] loop holds = n > 0 for k < 50 do narrow n holds k) n
