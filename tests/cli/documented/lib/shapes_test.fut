-- | ignore

def broken : bool = 1
