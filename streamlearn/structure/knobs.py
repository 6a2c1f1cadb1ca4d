import os
def K(n,d): return float(os.environ.get(n,d))
