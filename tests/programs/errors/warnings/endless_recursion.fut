-- ==
-- warning: `spin` always calls itself, and so never returns

def spin (x: i32) : i32 = if x > 0 then spin (x - 1) else 1 + spin x
