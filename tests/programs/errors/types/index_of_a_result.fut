-- ==
-- error: one too many.*to index the result

def main (xs: []i32) = reverse xs [0]
