"""What every numba kernel shares: compiling, arrays, machine words and hash tables."""
