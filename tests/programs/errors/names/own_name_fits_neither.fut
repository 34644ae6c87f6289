-- ==
-- error: the earlier `reverse` does not fit either

def reverse (r: {x: i32}) = reverse r.x
