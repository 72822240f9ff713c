"""The tile may follow the row count. The K block and the split of K follow the weight alone."""

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from . import common


class Tile(NamedTuple):
    rows: int
    columns: int
    warps: int
    stages: int


# Never under 64 rows, where Hopper would change to another multiply instruction.
# All fit the 101,376 bytes of shared memory of sm_86 and sm_89.
TILES = (Tile(128, 128, 8, 4), Tile(64, 128, 4, 4), Tile(64, 64, 4, 5), Tile(64, 32, 4, 6))
K_BLOCK_BYTES = 128
ENOUGH_TILES = 112
"""About one for each multiprocessor."""
NARROW_OUTPUTS = 128
NARROW_SPLITS = 8
SUM_BLOCK = 256


def pack(weight: Tensor) -> Tensor:
    return weight.contiguous()


def choose_tile(rows: int, outputs: int) -> Tile:
    """The largest that fills the card and pads no more rows than it must."""
    for tile in TILES:
        tight = rows > 1024 or -rows % tile.rows < TILES[-1].rows
        if tight and triton.cdiv(rows, tile.rows) * triton.cdiv(outputs, tile.columns) >= ENOUGH_TILES:
            return tile
    return TILES[-1]


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, add: Tensor | None = None, tile: Tile | None = None
) -> Tensor:
    rows, (outputs, inputs) = x.shape[:-1].numel(), weight.shape
    tile, block = tile or choose_tile(rows, outputs), K_BLOCK_BYTES // x.element_size()
    # A LoRA's narrow side would leave all but a few multiprocessors idle.
    splits = NARROW_SPLITS if outputs <= NARROW_OUTPUTS and inputs >= NARROW_SPLITS * block else 1
    add = None if add is None else add.contiguous()
    out = x.new_empty(*x.shape[:-1], outputs)
    parts = x.new_empty(splits, rows, outputs, dtype=torch.float32) if splits > 1 else None
    common.launch(
        _multiply, (triton.cdiv(rows, tile.rows), triton.cdiv(outputs, tile.columns), splits),
        x.contiguous(), weight, bias, add, out, parts, rows,
        OUTPUTS=outputs, INPUTS=inputs, STEPS=triton.cdiv(inputs, block * splits), SPLITS=splits,
        BLOCK_M=tile.rows, BLOCK_N=tile.columns, BLOCK_K=block, num_warps=tile.warps, num_stages=tile.stages,
    )  # fmt: skip
    if splits > 1:
        common.launch(
            _sum_parts, (triton.cdiv(out.numel(), SUM_BLOCK),), parts, bias, add, out, out.numel(),
            OUTPUTS=outputs, SPLITS=splits, BLOCK=SUM_BLOCK,
        )  # fmt: skip
    return out


@triton.jit
def _finish(total, bias, add, out, places, columns, inside, OUTPUTS: tl.constexpr):
    if bias is not None:
        total += tl.load(bias + columns, mask=columns < OUTPUTS).to(tl.float32)
    if add is not None:
        total += tl.load(add + places, mask=inside).to(tl.float32)
    tl.store(out + places, total.to(out.dtype.element_ty), mask=inside)


@triton.jit(do_not_specialize=["row_count"])
def _multiply(
    x, weight, bias, add, out, parts, row_count,
    OUTPUTS: tl.constexpr, INPUTS: tl.constexpr, STEPS: tl.constexpr, SPLITS: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    # Row tiles are the fastest axis, so each weight is read from memory once and then found in L2.
    rows = (tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)).to(tl.int64)[:, None]
    columns = (tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)).to(tl.int64)[None, :]
    split = tl.program_id(2)
    ks = split * STEPS * BLOCK_K + tl.arange(0, BLOCK_K)
    left = x + tl.minimum(rows, row_count - 1) * INPUTS + ks[None, :]
    right = weight + tl.minimum(columns, OUTPUTS - 1) * INPUTS + ks[:, None]
    total = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for step in range(STEPS):
        if STEPS * SPLITS * BLOCK_K == INPUTS:
            a, b = tl.load(left), tl.load(right)
        else:
            within = ks < INPUTS - step * BLOCK_K
            a, b = (
                tl.load(left, mask=within[None, :], other=0.0),
                tl.load(right, mask=within[:, None], other=0.0),
            )
        total = tl.dot(a, b, total, input_precision="ieee")
        left += BLOCK_K
        right += BLOCK_K
    places, inside = rows * OUTPUTS + columns, (rows < row_count) & (columns < OUTPUTS)
    if SPLITS == 1:
        _finish(total, bias, add, out, places, columns, inside, OUTPUTS)
    else:
        tl.store(parts + split * row_count * OUTPUTS + places, total, mask=inside)


@triton.jit(do_not_specialize=["size"])
def _sum_parts(parts, bias, add, out, size, OUTPUTS: tl.constexpr, SPLITS: tl.constexpr, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for split in tl.static_range(SPLITS):
        total += tl.load(parts + split * size + places, mask=places < size)
    _finish(total, bias, add, out, places, places % OUTPUTS, places < size, OUTPUTS)
