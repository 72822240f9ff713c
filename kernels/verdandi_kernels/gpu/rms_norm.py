import torch
import triton
import triton.language as tl
from torch import Tensor

from . import common


def rms_norm(x: Tensor, scale: Tensor, eps: float) -> Tensor:
    # Alignment picks the layout of a row across threads, and with it the order of the sum.
    x = x.contiguous() if x.data_ptr() % 16 == 0 else x.clone(memory_format=torch.contiguous_format)
    out, rows, width = torch.empty_like(x), x.shape[:-1].numel(), x.shape[-1]
    block = triton.next_power_of_2(width)
    warps = min(max(block // 512, 1), 8)
    common.launch(_rms_norm, (rows,), x, scale, out, eps, WIDTH=width, BLOCK=block, num_warps=warps)
    return out


@triton.jit
def _rms_norm(x, scale, out, eps, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    places, inside = tl.program_id(0).to(tl.int64) * WIDTH + columns, columns < WIDTH
    row = tl.load(x + places, mask=inside, other=0.0).to(tl.float32)
    normed = row * tl.rsqrt(tl.sum(row * row) / WIDTH + eps) * tl.load(scale + columns, mask=inside)
    tl.store(out + places, normed.to(out.dtype.element_ty), mask=inside)
