import torch
from torch import Tensor


def gated(gate: Tensor, up: Tensor, activation: tuple[float, float]) -> Tensor:
    """activation(gate) * up, both [..., width]."""
    linear, cubic = activation
    x = gate.float()
    return (x * torch.sigmoid(x * (linear + cubic * x * x)) * up.float()).to(gate.dtype)


def soft_cap(x: Tensor, cap: float) -> Tensor:
    return (cap * torch.tanh(x.float() / cap)).to(x.dtype)
