import triton
import triton.language as tl
from torch import Tensor

from . import common


def rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    by_token = x.transpose(1, 2).contiguous()
    out, (_, tokens, heads, dim) = by_token.new_empty(by_token.shape), by_token.shape
    common.launch(
        _rope, (tokens,), by_token, cos.contiguous(), sin.contiguous(), out, HEADS=heads, DIM=dim,
        BLOCK_HEADS=triton.next_power_of_2(heads), BLOCK_DIM=triton.next_power_of_2(dim // 2),
    )  # fmt: skip
    return out.transpose(1, 2)


@triton.jit
def _rope(x, cos, sin, out, HEADS: tl.constexpr, DIM: tl.constexpr, BLOCK_HEADS: tl.constexpr, BLOCK_DIM: tl.constexpr):
    token, heads, dims = (
        tl.program_id(0).to(tl.int64),
        tl.arange(0, BLOCK_HEADS)[:, None],
        tl.arange(0, BLOCK_DIM)[None, :],
    )
    places, angles = (token * HEADS + heads) * DIM + dims, token * DIM + dims
    inside = (heads < HEADS) & (dims < DIM // 2)
    first, second = _halves(x + places, inside, DIM)
    cos_first, cos_second = _halves(cos + angles, dims < DIM // 2, DIM)
    sin_first, sin_second = _halves(sin + angles, dims < DIM // 2, DIM)
    tl.store(out + places, (first * cos_first - second * sin_first).to(out.dtype.element_ty), mask=inside)
    tl.store(out + places + DIM // 2, (second * cos_second + first * sin_second).to(out.dtype.element_ty), mask=inside)


@triton.jit
def _halves(start, inside, DIM: tl.constexpr):
    return tl.load(start, mask=inside).to(tl.float32), tl.load(start + DIM // 2, mask=inside).to(tl.float32)
