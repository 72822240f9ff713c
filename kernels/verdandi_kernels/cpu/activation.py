import numba
import numpy as np
import torch
from torch import Tensor

from .arrays import Array, capped, exp, f32, floats, parallel


def gated(gate: Tensor, up: Tensor, activation: tuple[float, float]) -> Tensor:
    out = np.empty(gate.shape, np.float32)
    _gated(floats(gate), floats(up), *activation, out)
    return torch.from_numpy(out).to(gate.dtype)


def soft_cap(x: Tensor, cap: float) -> Tensor:
    out = np.empty(x.shape, np.float32)
    _soft_cap(floats(x), cap, out)
    return torch.from_numpy(out).to(x.dtype)


@parallel
def _gated(gate: Array, up: Array, linear: float, cubic: float, out: Array) -> None:
    for row in numba.prange(len(gate)):
        for column in range(gate.shape[1]):
            x = gate[row, column]
            out[row, column] = x / (f32(1.0) + exp(-x * (f32(linear) + f32(cubic) * x * x))) * up[row, column]


@parallel
def _soft_cap(x: Array, cap: float, out: Array) -> None:
    for row in numba.prange(len(x)):
        for column in range(x.shape[1]):
            out[row, column] = capped(x[row, column], f32(cap))
