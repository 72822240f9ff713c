import numba
import numpy as np
import torch
from torch import Tensor

from .arrays import Array, dot, exp, floats, largest, parallel


def log_normalizer(logits: Tensor) -> Tensor:
    out = np.empty(len(logits), np.float32)
    _log_normalizer(floats(logits), np.ones(logits.shape[1], np.float32), out)
    return torch.from_numpy(out)


def top_tokens(logits: Tensor, count: int) -> Tensor:
    out = np.zeros((len(logits), count), np.int64)
    _top_tokens(floats(logits), out)
    return torch.from_numpy(out)


@parallel
def _log_normalizer(logits: Array, ones: Array, out: Array) -> None:
    for row in numba.prange(len(logits)):
        top = largest(logits[row])
        weights = np.empty(len(ones), np.float32)
        for token in range(len(weights)):
            weights[token] = exp(logits[row, token] - top)
        out[row] = top + np.log(dot(weights, ones))


@parallel
def _top_tokens(logits: Array, out: Array) -> None:
    count = out.shape[1]
    for row in numba.prange(len(logits)):
        best = np.full(count, -np.inf, np.float32)
        for token in range(logits.shape[1]):
            logit, place = logits[row, token], count
            while place > 0 and logit > best[place - 1]:
                place -= 1
                if place + 1 < count:
                    best[place + 1], out[row, place + 1] = best[place], out[row, place]
                best[place], out[row, place] = logit, token
