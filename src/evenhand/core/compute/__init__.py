"""Compiled kernels, vector instructions and ranking: the only code that uses Numba's internals."""
