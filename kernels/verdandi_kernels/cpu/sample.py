"""No sort: take the noisy winner, and while it is not a kept token, look again among those above it."""

import numba
import numpy as np
import torch
from torch import Tensor

from ..definitions import MASS_UNIT, NON_FINITE, PHILOX_KEY_STEPS, PHILOX_MULTIPLIERS, PHILOX_ROUNDS, Draws
from .arrays import Array, exp, f32, inlined, largest, parallel, rows_of, serial, wide_row


def sample(logits: Tensor, draws: Draws) -> Tensor:
    out = np.empty(len(logits), np.int64)
    _sample(rows_of(logits), *(field.contiguous().numpy() for field in draws), out, numba.get_num_threads())
    return torch.from_numpy(out)


@inlined
def _gumbel(stream: int, step: int, token: int) -> float:
    word, shift = np.uint64(0xFFFFFFFF), np.uint64(32)
    a, b, c, d = np.uint64(token // 4), np.uint64(step), np.uint64(0), np.uint64(0)
    low, high = np.uint64(stream) & word, np.uint64(stream) >> shift
    for _ in range(PHILOX_ROUNDS):
        first, second = a * np.uint64(PHILOX_MULTIPLIERS[0]), c * np.uint64(PHILOX_MULTIPLIERS[1])
        a, b, c, d = (second >> shift) ^ b ^ low, second & word, (first >> shift) ^ d ^ high, first & word
        low, high = (
            (low + np.uint64(PHILOX_KEY_STEPS[0])) & word,
            (high + np.uint64(PHILOX_KEY_STEPS[1])) & word,
        )
    return -np.log(-np.log1p(-((a, b, c, d)[token % 4] + 0.5) * 2.0**-32))


@serial
def _sample_row(logits: Array, stream: int, step: int, top_k: int, temperature: float, top_p: float) -> int:
    top = largest(logits)
    if np.isnan(top):
        return NON_FINITE
    if temperature == 0:
        return int(np.argmax(logits == top))
    mass = np.empty(len(logits), np.int32)
    for token in range(len(logits)):
        mass[token] = np.int32(exp((logits[token] - top) / temperature) * f32(MASS_UNIT))
    total = mass.sum()
    # Tokens this light cannot together fill what top-p leaves out, so none of them is kept.
    tokens = np.flatnonzero(mass >= np.int32((1.0 - top_p) * total / len(logits)))
    noisy = np.array([(logits[token] - top) / temperature + _gumbel(stream, step, token) for token in tokens])
    while True:
        winner = tokens[noisy.argmax()]
        rivals = logits[tokens]
        above = (rivals > logits[winner]) | ((rivals == logits[winner]) & (tokens < winner))
        tokens, noisy = tokens[above], noisy[above]
        if (top_k == 0 or len(tokens) < top_k) and (top_p >= 1 or mass[tokens].sum() < top_p * total):
            return int(winner)


@parallel
def _sample(
    logits: Array, streams: Array, steps: Array, top_k: Array, temperature: Array, top_p: Array,
    out: Array, threads: int,
) -> None:  # fmt: skip
    for thread in numba.prange(threads):
        for row in range(np.intp(thread), len(logits), threads):
            own = wide_row(logits[row])
            out[row] = _sample_row(own, streams[row], steps[row], top_k[row], temperature[row], top_p[row])
