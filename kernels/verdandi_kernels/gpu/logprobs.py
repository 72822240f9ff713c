import torch
import triton
import triton.language as tl
from torch import Tensor

from . import common
from .common import INFINITY, VOCABULARY_BLOCK, VOCABULARY_WARPS, best_below, load_logits

FINE_MASS_UNIT = tl.constexpr(2.0**40)


def log_normalizer(logits: Tensor) -> Tensor:
    out = logits.new_empty(len(logits), dtype=torch.float32)
    common.launch(
        _log_normalizer, (len(logits),), logits, logits.stride(0), out,
        VOCABULARY=logits.shape[1], BLOCK=VOCABULARY_BLOCK, num_warps=VOCABULARY_WARPS,
    )  # fmt: skip
    return out


def top_tokens(logits: Tensor, count: int) -> Tensor:
    out = logits.new_empty(len(logits), count, dtype=torch.int64)
    common.launch(
        _top_tokens, (len(logits),), logits, logits.stride(0), out,
        COUNT=count, VOCABULARY=logits.shape[1], BLOCK=VOCABULARY_BLOCK, num_warps=VOCABULARY_WARPS,
    )  # fmt: skip
    return out


@triton.jit
def _log_normalizer(logits, stride, out, VOCABULARY: tl.constexpr, BLOCK: tl.constexpr):
    row = logits + tl.program_id(0).to(tl.int64) * stride
    top, _, finite = best_below(row, INFINITY, 0, VOCABULARY, BLOCK)
    # Summed as integers, because a row's alignment changes the order.
    mass = tl.zeros([BLOCK], tl.int64)
    for start in range(0, VOCABULARY, BLOCK):
        mass += (tl.exp(load_logits(row, start + tl.arange(0, BLOCK), VOCABULARY) - top) * FINE_MASS_UNIT).to(tl.int64)
    result = top + tl.log(tl.sum(mass).to(tl.float32) / FINE_MASS_UNIT)
    tl.store(out + tl.program_id(0), tl.where(finite, result, float("nan")))


@triton.jit
def _top_tokens(logits, stride, out, COUNT: tl.constexpr, VOCABULARY: tl.constexpr, BLOCK: tl.constexpr):
    row = logits + tl.program_id(0).to(tl.int64) * stride
    logit, token = tl.full([], INFINITY, tl.float32), tl.full([], 0, tl.int32)
    for place in range(COUNT):
        logit, token, _finite = best_below(row, logit, token, VOCABULARY, BLOCK)
        tl.store(out + tl.program_id(0) * COUNT + place, token)
