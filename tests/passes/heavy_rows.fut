def main (rows: [][]f32) = filter (\row -> f32.sum row > 0) rows
