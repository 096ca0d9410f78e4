"""The fast engine: Chainer nodes, with kernels for the CPU and the GPU."""
