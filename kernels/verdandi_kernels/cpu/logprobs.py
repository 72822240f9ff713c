import numba
import numpy as np
import torch
from torch import Tensor

from .arrays import Array, dot, exp, largest, parallel, rows_of, wide, wide_row


def log_normalizer(logits: Tensor) -> Tensor:
    out = np.empty(len(logits), np.float32)
    _log_normalizer(rows_of(logits), np.ones(logits.shape[1], np.float32), out)
    return torch.from_numpy(out)


def top_tokens(logits: Tensor, count: int) -> Tensor:
    out = np.zeros((len(logits), count), np.int64)
    _top_tokens(rows_of(logits), out)
    return torch.from_numpy(out)


@parallel
def _log_normalizer(logits: Array, ones: Array, out: Array) -> None:
    for row in numba.prange(len(logits)):
        own, weights = wide_row(logits[row]), np.empty(len(ones), np.float32)
        top = largest(own)
        for token in range(len(weights)):
            weights[token] = exp(own[token] - top)
        out[row] = top + np.log(dot(weights, ones))


@parallel
def _top_tokens(logits: Array, out: Array) -> None:
    count = out.shape[1]
    for row in numba.prange(len(logits)):
        best = np.full(count, -np.inf, np.float32)
        for token in range(logits.shape[1]):
            logit, place = wide(logits[row, token]), count
            while place > 0 and logit > best[place - 1]:
                place -= 1
                if place + 1 < count:
                    best[place + 1], out[row, place + 1] = best[place], out[row, place]
                best[place], out[row, place] = logit, token
