import numba
import numpy as np
from torch import Tensor

from .arrays import Array, as_rows_of, dot, f32, parallel, put, rows_of, wide


def rms_norm(x: Tensor, scale: Tensor, eps: float) -> Tensor:
    out = np.empty_like(rows := rows_of(x))
    _rms_norm(rows, scale.numpy(), eps, out)
    return as_rows_of(x, out)


@parallel
def _rms_norm(x: Array, scale: Array, eps: float, out: Array) -> None:
    rows, width = x.shape
    for row in numba.prange(rows):
        inverse = f32(1.0 / np.sqrt(dot(x[row], x[row]) / width + eps))
        for column in range(width):
            put(out, (row, column), wide(x[row, column]) * inverse * scale[column])
