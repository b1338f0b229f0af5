"""A model of what CUDA kernels execute, which needs no GPU. It counts, and does not time."""
