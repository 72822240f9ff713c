"""Batch-invariant kernels: a row's result never depends on the other rows or on the thread count.

`reference`, `cpu` and `gpu` hold the same operations under the same file names. The reference
files define them.
"""
