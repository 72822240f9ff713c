"""How much of the processor's matmul rate a run reaches."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from verdandi_battery.engine.hardware import Hardware
from verdandi_battery.engine.requests import Generate

from .workload import timed

ROWS, INPUTS, OUTPUTS = 600, 576, 1536


def useful_flops(model: Any, requests: Sequence[Generate], outputs: Sequence[Sequence[int]]) -> int:
    """Of the linear layers alone, with each distinct start of a prompt counted once."""
    head = model.get_output_embeddings().weight.numel()
    body = sum(module.weight.numel() for module in model.modules() if isinstance(module, torch.nn.Linear)) - head
    starts = {each.prompt[:stop] for each in requests for stop in range(1, len(each.prompt))}
    return 2 * (body * len(starts) + (body + head) * sum(map(len, outputs)))


def matmul_rates(hardware: Hardware) -> dict[str, int]:
    """The best GFLOP/s on one layer's shape, with everything in cache."""
    x, weight = torch.randn(ROWS, INPUTS).to(hardware.dtype), torch.randn(OUTPUTS, INPUTS).bfloat16().to(hardware.dtype)
    packed = hardware.kernels.pack(weight)

    def best(multiply: Callable[[], Any]) -> int:
        seconds = min(timed(lambda: [multiply().shape for _ in range(20)])[1] for _ in range(10)) / 20
        return round(2 * ROWS * INPUTS * OUTPUTS / seconds / 1e9)

    return {"torch_matmul": best(lambda: x @ weight.T), "our_matmul": best(lambda: hardware.kernels.linear(x, packed))}
