"""Choose the path at load: the fast one only if it matches the model's plain forward and keeps the invariant."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ..records import Decoding, Scores
from .fast import FastEngine
from .hardware import Hardware
from .plain import PlainEngine
from .requests import Engine, Generate, Score, Started
from .swap import Unsupported, swap_kernels

MAX_CONTEXT = 32_768
PROBE_TOKENS = 12
PROBE_SUPPORT = 256
TOLERANCE = {torch.float32: 1e-3, torch.float16: 0.03, torch.bfloat16: 0.15}
"""The error allowed in the probe's log-probabilities, relative to their spread."""


def start_engine(model: Any, hardware: Hardware, vocabulary: int, plain: bool, undo: ExitStack) -> Started:
    """Closing `undo` gives the model its own kernels back."""
    config = model.config.get_text_config()
    context = min(MAX_CONTEXT, getattr(config, "max_position_embeddings", None) or MAX_CONTEXT)
    engine, request = PlainEngine(model, hardware, vocabulary, context), _probe(vocabulary, 0)
    where = hardware.name, str(hardware.dtype).removeprefix("torch.")
    with _modules_used(model) as used:
        expected = _logprobs(engine, [request])
    try:
        if plain:
            raise Unsupported("the other model does")
        if getattr(model, "hf_quantizer", None) or len({weight.device for weight in model.parameters()}) > 1:
            raise Unsupported("it is quantised or spread over devices")
        # Past this length, long RoPE changes the angles of every earlier position too.
        rope = getattr(config, "rope_parameters", None) or {}
        if rope.get("rope_type") == "longrope":
            context = min(context, rope["original_max_position_embeddings"])
        with swap_kernels(model, used, hardware, context) as swapped:
            fast = FastEngine(model, hardware, vocabulary, context)
            probe = _digest(_verified(fast, request, expected))
            undo.push(swapped.pop_all())
            return Started(fast, *where, probe)
    except Unsupported as reason:
        start = time.perf_counter()
        list(engine.run([Generate(request.prompt, Decoding(PROBE_TOKENS))]))
        return Started(engine, *where, _digest(expected), str(reason), (time.perf_counter() - start) / PROBE_TOKENS)


def _verified(fast: FastEngine, request: Score, expected: NDArray[Any]) -> NDArray[Any]:
    config = fast.model.config.get_text_config()
    layer_types = set(getattr(config, "layer_types", None) or ["sliding_attention"])
    windowed = getattr(config, "sliding_window", None) and "sliding_attention" in layer_types
    masked = layer_types - {"full_attention", "sliding_attention"} or (windowed and not fast.has_window)
    if masked or not fast.page_bytes:
        raise Unsupported("its layers need a mask or a state that packed sequences cannot have")
    packed = _logprobs(fast, [_probe(fast.vocabulary, 1), _probe(fast.vocabulary, 2), request])
    spread = np.linalg.norm(expected - expected.mean(axis=1, keepdims=True))
    if np.linalg.norm(packed - expected) > TOLERANCE[fast.hardware.dtype] * spread:
        raise Unsupported("its logits on our kernels differ from its own")
    # Alone, and in steps that end on a single row.
    lone = copy(fast)
    lone.hardware = replace(fast.hardware, step_tokens=PROBE_TOKENS - 1)
    if not np.array_equal(_logprobs(lone, [request]), packed):
        raise Unsupported("a sequence alone differs from the same sequence in a batch")
    return packed


def _probe(vocabulary: int, variant: int) -> Score:
    tokens = tuple((7919 * (place + 1) + 31 * variant) % min(vocabulary, 5003) for place in range(PROBE_TOKENS + 1))
    support = np.linspace(0, vocabulary - 1, PROBE_SUPPORT).astype(np.int32)
    return Score(tokens[:1], tokens[1:], np.tile(support, (PROBE_TOKENS, 1)))


def _logprobs(engine: Engine, requests: list[Score]) -> NDArray[Any]:
    """Of the last request."""
    scores = dict(engine.run(requests))[len(requests) - 1]
    assert isinstance(scores, Scores)
    return scores.support_logprobs


def _digest(array: NDArray[Any]) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()[:16]


@contextmanager
def _modules_used(model: nn.Module) -> Iterator[set[nn.Module]]:
    """The modules that run on text, which leaves out a vision tower."""
    used: set[nn.Module] = set()
    with ExitStack() as hooks:
        for module in model.modules():
            hooks.enter_context(module.register_forward_pre_hook(lambda module, _: used.add(module)))
        yield used
