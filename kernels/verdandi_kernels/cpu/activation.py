import numba
import numpy as np
from torch import Tensor

from .arrays import Array, as_rows_of, capped, exp, f32, parallel, put, rows_of, wide


def gated(gate: Tensor, up: Tensor, activation: tuple[float, float]) -> Tensor:
    out = np.empty_like(gates := rows_of(gate))
    _gated(gates, rows_of(up), *activation, out)
    return as_rows_of(gate, out)


def soft_cap(x: Tensor, cap: float) -> Tensor:
    out = np.empty_like(rows := rows_of(x))
    _soft_cap(rows, cap, out)
    return as_rows_of(x, out)


@parallel
def _gated(gate: Array, up: Array, linear: float, cubic: float, out: Array) -> None:
    for row in numba.prange(len(gate)):
        for column in range(gate.shape[1]):
            x = wide(gate[row, column])
            activated = x / (f32(1.0) + exp(-x * (f32(linear) + f32(cubic) * x * x)))
            put(out, (row, column), activated * wide(up[row, column]))


@parallel
def _soft_cap(x: Array, cap: float, out: Array) -> None:
    for row in numba.prange(len(x)):
        for column in range(x.shape[1]):
            put(out, (row, column), capped(wide(x[row, column]), f32(cap)))
