"""Put our kernels inside transformers' own model code, and take them out again.

Only functions and a few settings change, so the weights stay as they were loaded.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from verdandi_kernels.definitions import GELU_TANH, SILU

from . import rotary
from .hardware import Hardware

Forward = Callable[..., Any]
ATTENTION = "verdandi"
ACTIVATIONS = {
    "SiLU": SILU, "SiLUActivation": SILU,
    "GELUTanh": GELU_TANH, "PytorchGELUTanh": GELU_TANH, "NewGELUActivation": GELU_TANH,
}  # fmt: skip


class Unsupported(Exception):
    """The model cannot take the fast path. The message says why."""


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, **arguments: Any
) -> tuple[Tensor, None]:
    """Tensors are [1, heads, packed tokens, dim]. The runner's `attend` arrives as a keyword of the model."""
    if "attend" not in arguments or value.shape != key.shape:
        raise Unsupported(f"{type(module).__name__} is not plain attention")
    out = arguments["attend"](
        *(heads[0].transpose(0, 1) for heads in (query, key, value)),
        arguments.get("scaling") or query.shape[-1] ** -0.5,
        arguments.get("sliding_window") or 0,
        arguments.get("softcap") or 0.0,
    )
    return out[None], None


AttentionInterface.register(ATTENTION, _attention)


def swap_kernels(model: Any, used: Iterable[nn.Module], hardware: Hardware, context: int) -> ExitStack:
    """Swap the modules that a forward pass uses. Closing the result restores the model."""
    used = set(used)
    kinds = {module: _forward_maker(module) for module in model.modules() if module in used}
    with ExitStack() as undo:

        def change(owner: Any, name: str, value: Any) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        def override(module: nn.Module, forward: Forward) -> None:
            vars(module)["forward"] = forward
            undo.callback(vars(module).pop, "forward", None)

        for module, make in kinds.items():
            if make:
                override(module, make(module, hardware, context))
            if make is rotary.tabled:
                rotary.fuse(module, undo)
        config = model.config.get_text_config()
        change(config, "_attn_implementation", ATTENTION)
        if cap := getattr(config, "final_logit_softcapping", None):
            head = model.get_output_embeddings()
            project = head.forward
            override(head, lambda x: hardware.kernels.soft_cap(project(x), cap))
            change(config, "final_logit_softcapping", None)
        return undo.pop_all()


def _forward_maker(module: Any) -> Callable[[Any, Hardware, int], Forward] | None:
    """None for a module that is invariant as it stands."""
    name, children = type(module).__name__, dict(module.named_children())
    if type(module) is nn.Linear:
        return linear_forward
    if "base_layer" in children:
        if type(module.base_layer) is nn.Linear and "lora_A" in children and not module.lora_variant:
            return _lora
        raise Unsupported(f"its adapter uses {name} layers other than plain LoRA")
    if name.endswith("RMSNorm") and getattr(module, "weight", torch.empty(())).ndim == 1:
        return _rms_norm
    if name.endswith("RotaryEmbedding"):
        return rotary.tabled
    if "down_proj" in children and {"gate_proj", "gate_up_proj"} & set(children):
        return _gated_mlp
    holds_weights = next(module.parameters(recurse=False), None) is not None
    if isinstance(module, nn.Embedding | nn.Dropout | nn.Identity) or name in ACTIVATIONS:
        return None
    if holds_weights or not children or any("expert" in child for child in children):
        raise Unsupported(f"{name} has no batch-invariant kernel")
    return None


def linear_forward(module: Any, hardware: Hardware, _: int = 0) -> Forward:
    linear, weight, bias = hardware.kernels.linear, hardware.kernels.pack(module.weight), module.bias
    return lambda x: linear(x, weight, bias)


def _lora(module: Any, hardware: Hardware, _: int) -> Forward:
    (name,) = module.active_adapters
    linear, scaling, base, down, up = (
        hardware.kernels.linear, module.scaling[name], module.base_layer, module.lora_A[name], module.lora_B[name],
    )  # fmt: skip
    weight = hardware.kernels.pack(up.weight * scaling)
    bias = None if up.bias is None else up.bias * scaling
    return lambda x: linear(down.forward(x), weight, bias, base.forward(x))


def _rms_norm(module: Any, hardware: Hardware, _: int) -> Forward:
    eps = getattr(module, "variance_epsilon", None) or module.eps
    weight = module.weight.float()
    # Gemma scales by 1 + weight. The module's own answer to a row of ones tells which kind it is.
    offset = (module(torch.ones_like(weight)[None]) - weight).mean().round()
    scale = weight + offset
    return lambda x: hardware.kernels.rms_norm(x, scale, eps)


def _gated_mlp(module: Any, hardware: Hardware, _: int) -> Forward:
    names = {type(child).__name__ for child in module.children()} & set(ACTIVATIONS)
    if not names:
        raise Unsupported(f"{type(module).__name__} has an activation with no batch-invariant kernel")
    activation, fused = ACTIVATIONS[names.pop()], hasattr(module, "gate_up_proj")

    def forward(x: Tensor) -> Tensor:
        gate, up = module.gate_up_proj(x).chunk(2, -1) if fused else (module.gate_proj(x), module.up_proj(x))
        return module.down_proj(hardware.kernels.gated(gate, up, activation))

    return forward
