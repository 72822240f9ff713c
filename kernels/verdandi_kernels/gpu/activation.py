import triton
import triton.language as tl
from torch import Tensor

from . import common
from .common import capped

BLOCK = 1024


def gated(gate: Tensor, up: Tensor, activation: tuple[float, float]) -> Tensor:
    out, gate, up = gate.new_empty(gate.shape), gate.flatten(end_dim=-2), up.flatten(end_dim=-2)
    rows, width = gate.shape
    common.launch(
        _gated, (rows, triton.cdiv(width, BLOCK)), gate, up, out, gate.stride(0), up.stride(0), *activation,
        WIDTH=width, BLOCK=BLOCK,
    )  # fmt: skip
    return out


def soft_cap(x: Tensor, cap: float) -> Tensor:
    out, rows, width = x.new_empty(x.shape), x.shape[:-1].numel(), x.shape[-1]
    common.launch(_soft_cap, (rows, triton.cdiv(width, BLOCK)), x.contiguous(), out, cap, WIDTH=width, BLOCK=BLOCK)
    return out


@triton.jit
def _gated(gate, up, out, gate_stride, up_stride, linear, cubic, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(gate + row * gate_stride + columns, mask=columns < WIDTH).to(tl.float32)
    factor = tl.load(up + row * up_stride + columns, mask=columns < WIDTH).to(tl.float32)
    result = x * tl.sigmoid(x * (linear + cubic * x * x)) * factor
    tl.store(out + row * WIDTH + columns, result.to(out.dtype.element_ty), mask=columns < WIDTH)


@triton.jit
def _soft_cap(x, out, cap, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    places = tl.program_id(0).to(tl.int64) * WIDTH + columns
    result = capped(tl.load(x + places, mask=columns < WIDTH).to(tl.float32), cap)
    tl.store(out + places, result.to(out.dtype.element_ty), mask=columns < WIDTH)
