"""No sort: take the noisy winner, and while it is not a kept token, look again among those above it."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .. import definitions
from ..definitions import Draws
from . import common
from .common import (
    INFINITY,
    NON_FINITE,
    VOCABULARY_BLOCK,
    VOCABULARY_WARPS,
    best_below,
    first_largest,
    load_logits,
    ranks_above,
)

MASS_UNIT = tl.constexpr(definitions.MASS_UNIT)
PHILOX_ROUNDS = tl.constexpr(definitions.PHILOX_ROUNDS)


def sample(logits: Tensor, draws: Draws) -> Tensor:
    out = logits.new_empty(len(logits), dtype=torch.int64)
    common.launch(
        _sample, (len(logits),), logits, logits.stride(0), out, *(field.contiguous() for field in draws),
        VOCABULARY=logits.shape[1], BLOCK=VOCABULARY_BLOCK, num_warps=VOCABULARY_WARPS,
    )  # fmt: skip
    return out


@triton.jit
def _gumbel(stream, step, start, BLOCK: tl.constexpr):
    quads = (start // 4 + tl.arange(0, BLOCK // 4)).to(tl.uint32)
    zeros = tl.zeros_like(quads)
    a, b, c, d = tl.philox(stream, quads, zeros + step.to(tl.uint32), zeros, zeros, PHILOX_ROUNDS)
    words = tl.reshape(tl.join(tl.join(a, c), tl.join(b, d)), [BLOCK])
    uniform = tl.minimum((words.to(tl.float32) + 0.5) * 2.0**-32, 1 - 2.0**-24)
    # -log(1 - uniform), by its series where the subtraction would lose the bits that decide the winner.
    series = uniform * (1 + uniform * (1 / 2 + uniform * (1 / 3 + uniform * (1 / 4))))
    return -tl.log(tl.where(uniform < 1 / 32, series, -tl.log(1 - uniform)))


@triton.jit
def _noisy_winner(row, top, temperature, stream, step, logit, token, VOCABULARY: tl.constexpr, BLOCK: tl.constexpr):
    """Among the tokens that rank above the given one."""
    best = tl.full([BLOCK], -INFINITY, tl.float32)
    best_ids = tl.zeros([BLOCK], tl.int32)
    for start in range(0, VOCABULARY, BLOCK):
        ids = start + tl.arange(0, BLOCK)
        logits = load_logits(row, ids, VOCABULARY)
        noisy = (logits - top) / temperature + _gumbel(stream, step, start, BLOCK)
        better = (noisy > best) & ranks_above(logits, ids, logit, token)
        best = tl.where(better, noisy, best)
        best_ids = tl.where(better, ids, best_ids)
    _, winner = first_largest(best, best_ids)
    return winner


@triton.jit
def _is_kept(row, top, temperature, top_k, top_p, logit, token, VOCABULARY: tl.constexpr, BLOCK: tl.constexpr):
    count = tl.zeros([BLOCK], tl.int32)
    ahead = tl.zeros([BLOCK], tl.int64)
    total = tl.zeros([BLOCK], tl.int64)
    for start in range(0, VOCABULARY, BLOCK):
        ids = start + tl.arange(0, BLOCK)
        logits = load_logits(row, ids, VOCABULARY)
        mass = (tl.exp((logits - top) / temperature) * MASS_UNIT).to(tl.int32)
        above = ranks_above(logits, ids, logit, token)
        count += above.to(tl.int32)
        ahead += tl.where(above, mass, 0)
        total += mass
    in_nucleus = tl.sum(ahead).to(tl.float64) < top_p.to(tl.float64) * tl.sum(total).to(tl.float64)
    return ((top_k == 0) | (tl.sum(count) < top_k)) & ((top_p >= 1) | in_nucleus)


@triton.jit(do_not_specialize_on_alignment=["streams", "steps", "top_ks", "temperatures", "top_ps"])
def _sample(
    logits,
    stride,
    out,
    streams,
    steps,
    top_ks,
    temperatures,
    top_ps,
    VOCABULARY: tl.constexpr,
    BLOCK: tl.constexpr,
):
    index = tl.program_id(0)
    row, temperature = logits + index.to(tl.int64) * stride, tl.load(temperatures + index)
    stream, step = tl.load(streams + index), tl.load(steps + index)
    top_k, top_p = tl.load(top_ks + index), tl.load(top_ps + index)
    top, token, finite = best_below(row, INFINITY, 0, VOCABULARY, BLOCK)
    logit = tl.full([], -INFINITY, tl.float32)
    searching = finite & (temperature > 0)
    while searching:
        token = _noisy_winner(row, top, temperature, stream, step, logit, token, VOCABULARY, BLOCK)
        logit = tl.load(row + token).to(tl.float32)
        searching = _is_kept(row, top, temperature, top_k, top_p, logit, token, VOCABULARY, BLOCK) == 0
    tl.store(out + index, tl.where(finite, token, NON_FINITE))
