import numba
import numpy as np
import torch
from torch import Tensor

from .arrays import Array, dot, f32, floats, parallel


def rms_norm(x: Tensor, scale: Tensor, eps: float) -> Tensor:
    out = np.empty(x.shape, np.float32)
    _rms_norm(floats(x), scale.numpy(), eps, out)
    return torch.from_numpy(out).to(x.dtype)


@parallel
def _rms_norm(x: Array, scale: Array, eps: float, out: Array) -> None:
    rows, width = x.shape
    for row in numba.prange(rows):
        inverse = f32(1.0 / np.sqrt(dot(x[row], x[row]) / width + eps))
        for column in range(width):
            out[row, column] = x[row, column] * inverse * scale[column]
