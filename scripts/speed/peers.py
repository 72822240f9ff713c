"""Other ways to run the same requests. Each call takes requests that share their decoding settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig

from verdandi_battery.engine.requests import Generate

from .workload import timed

TRIAL_TOKENS = 8


def _settings(request: Generate) -> Any:
    decoding = request.decoding
    sampling = {"temperature": decoding.temperature, "top_p": decoding.top_p, "top_k": decoding.top_k}
    return GenerationConfig(
        max_new_tokens=decoding.max_tokens,
        eos_token_id=sorted(request.stop) or None,
        pad_token_id=0,
        do_sample=decoding.temperature > 0,
        **(sampling if decoding.temperature else {}),
    )


def _batches(requests: Sequence[Generate], batch: int) -> list[list[int]]:
    """Sorted by prompt, which pads least and keeps one prompt's seeds together."""
    order = sorted(range(len(requests)), key=lambda at: (len(requests[at].prompt), requests[at].prompt))
    return [order[start : start + batch] for start in range(0, len(order), batch)]


@torch.inference_mode()
def generate(model: Any, requests: Sequence[Generate], batch: int) -> list[list[int]]:
    model.generation_config, outputs = GenerationConfig(), {}
    for members in _batches(requests, batch):
        prompts = [requests[at].prompt for at in members]
        width = max(map(len, prompts))
        ids = torch.tensor([[-1] * (width - len(prompt)) + list(prompt) for prompt in prompts], device=model.device)
        made = model.generate(
            ids.clamp_min(0), attention_mask=(ids >= 0).long(), generation_config=_settings(requests[0])
        )
        for at, tokens in zip(members, made[:, width:].tolist(), strict=True):
            outputs[at] = tokens[: next((n + 1 for n, token in enumerate(tokens) if token in requests[at].stop), None)]
    return [outputs[at] for at in range(len(requests))]


def expected_seconds(model: Any, requests: Sequence[Generate], lengths: Sequence[int], batch: int) -> float:
    """For `generate` on all the requests, from a short trial: a batch runs until its longest reply ends."""
    batches = _batches(requests, batch)
    members = [requests[at] for at in batches[len(batches) // 2 - (len(batches) > 1)]]

    def trial(tokens: int) -> float:
        short = [
            replace(each, decoding=replace(each.decoding, max_tokens=tokens), stop=frozenset()) for each in members
        ]
        return timed(lambda: generate(model, short, batch))[1] / len(members)

    prefill = trial(1)
    step = max(trial(1 + TRIAL_TOKENS) - prefill, 0) / TRIAL_TOKENS
    return sum(len(found) * (prefill + step * (max(lengths[at] for at in found) - 1)) for found in batches)


def generate_batch(model: Any, requests: Sequence[Generate], graphs: bool) -> list[list[int]]:
    from transformers import ContinuousBatchingConfig

    results = model.generate_batch(
        [list(request.prompt) for request in requests],
        generation_config=_settings(requests[0]),
        continuous_batching_config=ContinuousBatchingConfig(use_cuda_graph=graphs),
        progress_bar=False,
    )
    if len(results) != len(requests) or not all(result.generated_tokens for result in results.values()):
        raise RuntimeError("generate_batch did not answer every request")
    return [result.generated_tokens for result in results.values()]


@torch.inference_mode()
def host_loop(model: Any, requests: Sequence[Generate]) -> list[list[int]]:
    """Like the published harness: one sequence at a time, with each row of logits sampled on the host."""
    outputs, random = [], np.random.default_rng(0)
    for request in requests:
        tokens, feed, cache, decoding = [], list(request.prompt), None, request.decoding
        while len(tokens) < request.budget and not request.stop.intersection(tokens[-1:]):
            step = model(input_ids=torch.tensor([feed], device=model.device), past_key_values=cache, use_cache=True)
            logits, cache = step.logits[0, -1].double().cpu().numpy(), step.past_key_values
            token = logits.argmax()
            if decoding.temperature:
                ranking = np.argsort(-logits)
                mass = np.exp((logits[ranking] - logits[token]) / decoding.temperature).cumsum()
                kept = mass[: np.searchsorted(mass, decoding.top_p * mass[-1]) + 1]
                token = ranking[np.searchsorted(kept, random.random() * kept[-1])]
            feed = [int(token)]
            tokens += feed
        outputs.append(tokens)
    return outputs
