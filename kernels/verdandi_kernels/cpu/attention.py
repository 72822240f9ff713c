"""One task for each token and KV head, in prefill as in decode, so that the two agree."""

import numba
import numpy as np
import torch
from torch import Tensor

from ..definitions import Paging
from .arrays import Array, aligned_zeros, capped, exp, f32, floats, inlined, largest, parallel, serial
from .simd import LANES, fma, lane_sum, load, prefetch, splat, store

CHUNK = 64
"""Heads are padded to a multiple of this many dimensions, whose sums fit in registers."""
KEYS_AHEAD = 8


def new_cache(kv_heads: int, slots: int, head_dim: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    shape = (2, kv_heads, slots, head_dim + -head_dim % CHUNK)
    return torch.from_numpy(aligned_zeros(shape, np.float32 if dtype == torch.float32 else np.uint16)).view(dtype)


def attention(
    query: Tensor, key: Tensor, value: Tensor, cache: Tensor, paging: Paging,
    scale: float, window: int = 0, cap: float = 0.0,
) -> Tensor:  # fmt: skip
    head_dim = query.shape[-1]
    stored, places = _raw(cache), [field.numpy() for field in paging]
    _write(_raw(key), _raw(value), stored, *places)
    padded = floats(torch.nn.functional.pad(query, (0, -head_dim % CHUNK)) if head_dim % CHUNK else query)
    out = np.empty_like(padded)
    _attend(padded, stored, *places, scale, window, cap, out, numba.get_num_threads())
    return torch.from_numpy(out[..., :head_dim]).to(query.dtype)


def _raw(tensor: Tensor) -> Array:
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).contiguous().numpy()


@parallel
def _write(key: Array, value: Array, cache: Array, table: Array, rows: Array, positions: Array) -> None:
    for token in numba.prange(len(key)):
        slot = np.uintp(table[rows[token], positions[token]])
        for head in range(key.shape[1]):
            for dim in range(key.shape[2]):
                cache[0, head, slot, dim] = key[token, head, dim]
                cache[1, head, slot, dim] = value[token, head, dim]


@inlined
def _score(queries: Array, keys: Array, values: Array, slots: Array, scale: float, scores: Array) -> None:
    group, width = queries.shape
    for index in range(len(slots)):
        start = slots[index] * width
        ahead = slots[min(index + KEYS_AHEAD, len(slots) - 1)] * width
        for dim in range(0, width, 16):
            prefetch(keys, ahead + dim)
            prefetch(values, start + dim)
        for head in range(group):
            products = splat(0.0)
            for chunk in range(width // CHUNK):
                for part in range(CHUNK // LANES):
                    dim = chunk * CHUNK + part * LANES
                    products = fma(load(queries, head * width + dim), load(keys, start + dim), products)
            scores[head, index] = lane_sum(products) * f32(scale)


@inlined
def _mix(weights: Array, values: Array, slots: Array, out: Array) -> None:
    """The mean of the values under these weights."""
    for dim in range(0, len(out), CHUNK):
        s0 = s1 = s2 = s3 = splat(0.0)
        total = f32(0.0)
        for index in range(len(slots)):
            start, weight = slots[index] * len(out) + dim, splat(weights[index])
            total += weights[index]
            s0, s1 = fma(weight, load(values, start), s0), fma(weight, load(values, start + LANES), s1)
            if CHUNK > 2 * LANES:
                s2 = fma(weight, load(values, start + 2 * LANES), s2)
                s3 = fma(weight, load(values, start + 3 * LANES), s3)
        inverse, zero = splat(f32(1.0) / total), splat(0.0)
        store(out, dim, fma(s0, inverse, zero))
        store(out, dim + LANES, fma(s1, inverse, zero))
        if CHUNK > 2 * LANES:
            store(out, dim + 2 * LANES, fma(s2, inverse, zero))
            store(out, dim + 3 * LANES, fma(s3, inverse, zero))


@serial
def _attend_group(
    queries: Array,
    keys: Array,
    values: Array,
    slots: Array,
    scale: float,
    cap: float,
    scores: Array,
    out: Array,
) -> None:
    _score(queries, keys, values, slots, scale, scores)
    for head in range(len(queries)):
        weights = scores[head, : len(slots)]
        if cap:
            for index in range(len(weights)):
                weights[index] = capped(weights[index], f32(cap))
        top = largest(weights)
        for index in range(len(weights)):
            weights[index] = exp(weights[index] - top)
        _mix(weights, values, slots, out[head])


@parallel
def _attend(
    query: Array, cache: Array, table: Array, rows: Array, positions: Array,
    scale: float, window: int, cap: float, out: Array, threads: int,
) -> None:  # fmt: skip
    kv_heads = cache.shape[1]
    group = query.shape[1] // kv_heads
    for thread in numba.prange(threads):
        scores = np.empty((group, table.shape[1]), np.float32)
        # Dealt out in turn, because neighbours have like lengths.
        for task in range(np.intp(thread), len(query) * kv_heads, threads):
            head, token = divmod(task, len(query))
            stop = positions[token] + 1
            slots = table[rows[token], max(0, stop - window) if window else 0 : stop]
            first, last = head * group, (head + 1) * group
            _attend_group(
                query[token, first:last], cache[0, head], cache[1, head], slots,
                scale, cap, scores, out[token, first:last],
            )  # fmt: skip
