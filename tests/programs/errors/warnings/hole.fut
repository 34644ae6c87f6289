-- ==
-- warning: this hole has the type `i32`

def main (x: i32) : i32 = if x > 0 then x else ???
