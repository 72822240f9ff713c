"""Gumbel-max sampling with noise keyed by stream, step and token id.

Tokens are ranked by logit, then by lowest id. A token is kept if fewer than `top_k` tokens, holding
less than `top_p` of the whole mass, rank above it. The kept token with the largest noisy score wins.
Two models that share a stream share their noise, so they differ only where their logits do.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..definitions import MASS_UNIT, NON_FINITE, PHILOX_KEY_STEPS, PHILOX_MULTIPLIERS, PHILOX_ROUNDS, Draws

LOW_WORD = 0xFFFFFFFF


def philox(key: int, counter: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Philox4x32-10 of four counter words."""
    a, b, c, d = counter
    low, high = key & LOW_WORD, key >> 32
    for _ in range(PHILOX_ROUNDS):
        first, second = a * PHILOX_MULTIPLIERS[0], c * PHILOX_MULTIPLIERS[1]
        a, b, c, d = (second >> 32) ^ b ^ low, second & LOW_WORD, (first >> 32) ^ d ^ high, first & LOW_WORD
        low, high = (low + PHILOX_KEY_STEPS[0]) & LOW_WORD, (high + PHILOX_KEY_STEPS[1]) & LOW_WORD
    return [a, b, c, d]


def gumbel_noise(stream: int, step: int, vocabulary: int) -> NDArray[np.float64]:
    """Token `id` takes word `id % 4` of counter (id // 4, step, 0, 0)."""
    quads = np.arange((vocabulary + 3) // 4, dtype=np.uint64)
    words = philox(stream, [quads, np.full_like(quads, step), np.zeros_like(quads), np.zeros_like(quads)])
    # Small uniforms make the winning tail, so that all 32 bits count there in float32 too.
    uniform = (np.stack(words, axis=1).ravel()[:vocabulary] + 0.5) * 2.0**-32
    return -np.log(-np.log1p(-uniform))


def sample(logits: Tensor, draws: Draws) -> Tensor:
    """One token id for each row of logits [rows, vocabulary]."""
    settings = zip(*(field.tolist() for field in draws), strict=True)
    rows = logits.double().cpu().numpy()
    tokens = [_sample_row(row, *setting) for row, setting in zip(rows, settings, strict=True)]
    return torch.tensor(tokens, device=logits.device)


def _sample_row(
    logits: NDArray[np.float64], stream: int, step: int, top_k: int, temperature: float, top_p: float
) -> int:
    if not np.isfinite(logits).all():
        return NON_FINITE
    if temperature == 0:
        return int(logits.argmax())
    scores = (logits - logits.max()) / temperature
    ranking = np.argsort(-logits, kind="stable")
    mass = (np.exp(scores[ranking]) * MASS_UNIT).astype(np.int64)
    kept = ranking[(mass.cumsum() - mass < top_p * mass.sum()) | (top_p >= 1)]
    kept = np.sort(kept[: top_k or None])
    return int(kept[(scores + gumbel_noise(stream, step, len(logits)))[kept].argmax()])
