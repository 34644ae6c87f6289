def main (xs: []i32) = scan (+) 0 (map2 (-) xs (rotate (-1) xs))
