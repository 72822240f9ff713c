"""What the numba kernels share: compiler settings, buffers and row arithmetic."""

import math
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .simd import fma

Array = NDArray[Any]
f32 = np.float32

# No fast-math: a loop's vector body and its scalar tail must round alike.
serial = numba.njit(cache=True, error_model="numpy")
inlined = numba.njit(inline="always", error_model="numpy")
parallel = numba.njit(cache=True, error_model="numpy", parallel=True)

# numba and torch share one OpenMP pool, and starting numba's side resizes it.
_threads = torch.get_num_threads()
numba.set_num_threads(min(_threads, numba.config.NUMBA_NUM_THREADS))
torch.set_num_threads(_threads)

_CACHE_LINE = 64


# Shapes change on numpy's side, where that takes a tenth of torch's time.
def raw(tensor: Tensor) -> Array:
    """bfloat16 travels as uint16."""
    return (tensor.view(torch.uint16) if tensor.dtype is torch.bfloat16 else tensor).numpy()


def as_tensor(array: Array) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor.view(torch.bfloat16) if array.itemsize == 2 else tensor


def rows_of(tensor: Tensor) -> Array:
    array = np.ascontiguousarray(raw(tensor))
    return array.reshape(-1, array.shape[-1])


def as_rows_of(tensor: Tensor, rows: Array) -> Tensor:
    """With that tensor's leading dimensions."""
    return as_tensor(rows.reshape(*tensor.shape[:-1], rows.shape[-1]))


def floats(tensor: Tensor) -> Array:
    return rows_of(tensor if tensor.dtype is torch.float32 else tensor.float())


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """From numpy, which asks for huge pages and leaves untouched memory uncommitted."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


@serial
def wide(stored: Any) -> Any:
    if isinstance(stored, np.uint16):
        return np.uint32(np.uint32(stored) << 16).view(np.float32)
    return stored


@serial
def wide_row(row: Array) -> Array:
    if isinstance(row[0], np.uint16):
        widened = np.empty(len(row), np.float32)
        for index in range(len(row)):
            widened[index] = wide(row[index])
        return widened
    return row


@serial
def put(array: Array, place: Any, value: Any) -> None:
    """Store a float32, as bfloat16 rounded to the nearest even if the array holds those."""
    if isinstance(array[place], np.uint16):
        bits = f32(value).view(np.uint32)
        rounded = np.uint32(bits + np.uint32(0x7FFF) + np.uint32((bits >> 16) & 1)) >> 16
        array[place] = np.uint16(rounded) if value == value else np.uint16(0x7FC0)
    else:
        array[place] = value


@inlined
def exp(x: Any) -> Any:
    """float32 e**x in operations that vectorise, to about one unit in the last place."""
    x = f32(-87.0) if x < f32(-87.0) else x
    x = f32(88.0) if x > f32(88.0) else x
    # Adding 1.5 * 2**23 rounds to an integer and leaves it in the low bits.
    shifted = fma(x, f32(1.4426950408889634), f32(12582912.0))
    whole = shifted - f32(12582912.0)
    rest = fma(whole, f32(2.12194440e-4), fma(whole, f32(-0.693359375), x))
    series = fma(f32(1 / 5040), rest, f32(1 / 720))
    series = fma(fma(fma(series, rest, f32(1 / 120)), rest, f32(1 / 24)), rest, f32(1 / 6))
    series = fma(fma(fma(series, rest, f32(0.5)), rest, f32(1.0)), rest, f32(1.0))
    return series * np.int32((f32(shifted).view(np.int32) << 23) + 0x3F800000).view(np.float32)


@inlined
def capped(x: Any, cap: Any) -> Any:
    """cap * tanh(x / cap)"""
    return cap * (f32(2.0) / (f32(1.0) + exp(f32(-2.0) * x / cap)) - f32(1.0))


@serial
def largest(row: Array) -> Any:
    """The maximum, or NaN unless all are finite. Compared as integers, because that vectorises."""
    bits = row.view(np.int32)
    best, magnitude = np.int32(-(2**31)), np.int32(0)
    for index in range(len(bits)):
        best = max(best, np.int32(bits[index] ^ ((bits[index] >> 31) & 0x7FFFFFFF)))
        magnitude = max(magnitude, np.int32(bits[index] & 0x7FFFFFFF))
    if magnitude >= 0x7F800000:
        return f32(np.nan)
    return np.int32(best ^ ((best >> 31) & 0x7FFFFFFF)).view(np.float32)


@numba.njit(cache=True, fastmath={"reassoc"})
def dot(a: Array, b: Array) -> Any:
    """The compiler picks the order, from the length alone."""
    total = f32(0.0)
    for index in range(len(a)):
        total += wide(a[index]) * wide(b[index])
    return total
