-- A function's own name means the earlier binding where it cannot be recursion, and only there.
-- ==
-- warning: this means the earlier `map`.*local def earlier = map

-- ==
-- entry: by_type
-- input { [1, 2, 3] } output { [2, 4, 6] }

-- ==
-- entry: by_paths
-- input { 5 } output { [6, 5, 16, 25, 7, 8] }

-- ==
-- entry: recursion
-- input { 5 } output { 0 }

module boxed = {
  type~ t 'a = {items: []a}
  def map 'a 'b (f: a -> b) (x: t a) : t b = {items = map f x.items}
}

entry by_type (items: []i32) = (boxed.map (* 2) {items}).items

def next (x: i32) = x + 1

module plain = {def next (x: i32) : i32 = next x}
module in_both_arms = {def next (x: i32) : i32 = if x > 0 then next (x - 1) else next x}
module piped = {def next (x: i32) : i32 = x * 3 |> next}
module operator = {def (*) (x: i32) (y: i32) : i32 = i32.abs (x * y)}
module helped = {def next (x: i32) : i32 = let twice y = next (next y) in twice x}
module named = {def next (x: i32) : i32 = let f = \y -> (next : i32 -> i32) y in f x + 2}
module counting = {def next (x: i32) : i32 = if x == 0 then 0 else next (x - 1)}

entry by_paths x =
  [plain.next x, in_both_arms.next x, piped.next x, (operator.*) x (-x), helped.next x, named.next x]

entry recursion = counting.next
