import torch
from torch import Tensor


def pack(weight: Tensor) -> Tensor:
    """The [outputs, inputs] weight in the form that this backend's `linear` takes."""
    return weight


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, add: Tensor | None = None) -> Tensor:
    """x [..., inputs] @ weight.T + bias [outputs] + add [..., outputs]."""
    out = torch.nn.functional.linear(x, weight, bias)
    return out if add is None else out + add
