"""llama.cpp through its C interface, with many sequences at once and shared prompts computed once."""

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import llama_cpp as c
import torch

from verdandi_battery.engine.requests import Generate, shared_start

STEP_TOKENS = 512
CONTEXT_STEP = 256


class Llama:
    def __init__(self, file: Path, flash_attention: bool, one_cache: bool) -> None:
        c.llama_backend_init()
        c._logger.set_verbose(False)
        self._model = c.llama_model_load_from_file(os.fsencode(file), c.llama_model_default_params())
        if not self._model:
            raise SystemExit(f"llama.cpp cannot load {file}.")
        self._flash_attention, self._one_cache = flash_attention, one_cache
        self.sampling_seconds = 0.0

    def __call__(self, requests: Sequence[Generate], batch: int) -> list[list[int]]:
        """Exactly each request's budget. Waves of like lengths waste no step, which no server could arrange."""
        order = sorted(range(len(requests)), key=lambda at: -requests[at].budget)
        settings = c.llama_context_default_params()
        settings.n_seq_max = slots = min(batch, len(requests))
        longest = max(len(each.prompt) + each.budget for each in requests)
        settings.n_ctx = slots * (longest + -longest % CONTEXT_STEP)
        settings.n_batch = settings.n_ubatch = STEP_TOKENS
        settings.n_threads = settings.n_threads_batch = torch.get_num_threads()
        settings.flash_attn_type, settings.kv_unified = int(self._flash_attention), self._one_cache
        self._context = c.llama_init_from_model(self._model, settings)
        self._batch, outputs = c.llama_batch_init(STEP_TOKENS, 0, 1), {}
        for start in range(0, len(order), batch):
            members = order[start : start + batch]
            outputs |= dict(zip(members, self._wave([requests[at] for at in members]), strict=True))
        c.llama_batch_free(self._batch)
        c.llama_free(self._context)
        return [outputs[at] for at in range(len(requests))]

    def _wave(self, requests: list[Generate]) -> list[list[int]]:
        self._prefill([request.prompt[:-1] for request in requests])
        samplers, texts = list(map(_sampler, requests)), [list(request.prompt) for request in requests]
        for step in range(requests[0].budget):
            live = [slot for slot, request in enumerate(requests) if step < request.budget]
            self._feed([(slot, len(texts[slot]) - 1, texts[slot][-1]) for slot in live], logits=True)
            start = time.perf_counter()
            for row, slot in enumerate(live):
                texts[slot].append(c.llama_sampler_sample(samplers[slot], self._context, row))
            self.sampling_seconds += time.perf_counter() - start
        for sampler in samplers:
            c.llama_sampler_free(sampler)
        return [text[len(request.prompt) :] for text, request in zip(texts, requests, strict=True)]

    def _prefill(self, prompts: list[tuple[int, ...]]) -> None:
        memory, shared = c.llama_get_memory(self._context), shared_start(prompts)
        c.llama_memory_clear(memory, False)
        owners = {prompt: prompts.index(prompt) for prompt in prompts}
        self._feed((0, at, token) for at, token in enumerate(prompts[0][:shared]))
        for slot in set(owners.values()) - {0}:
            c.llama_memory_seq_cp(memory, 0, slot, -1, -1)
        self._feed((slot, at, prompt[at]) for prompt, slot in owners.items() for at in range(shared, len(prompt)))
        for slot, prompt in enumerate(prompts):
            if owners[prompt] != slot:
                c.llama_memory_seq_cp(memory, owners[prompt], slot, -1, -1)

    def _feed(self, tokens: Iterable[tuple[int, int, int]], logits: bool = False) -> None:
        """Each is a slot, a position and an id."""
        tokens, batch = list(tokens), self._batch
        for start in range(0, len(tokens), STEP_TOKENS):
            for row, (slot, position, token) in enumerate(tokens[start : start + STEP_TOKENS]):
                batch.token[row], batch.pos[row], batch.logits[row] = token, position, logits
                batch.n_seq_id[row], batch.seq_id[row][0], batch.n_tokens = 1, slot, row + 1
            if code := c.llama_decode(self._context, batch):
                raise RuntimeError(f"llama_decode returned {code}")


def _sampler(request: Generate) -> Any:
    decoding, chain = request.decoding, c.llama_sampler_chain_init(c.llama_sampler_chain_default_params())
    stages = (
        [
            c.llama_sampler_init_temp(decoding.temperature),
            c.llama_sampler_init_top_p(decoding.top_p, 1),
            c.llama_sampler_init_dist(request.stream % 2**31),
        ]
        if decoding.temperature
        else [c.llama_sampler_init_greedy()]
    )
    for stage in stages:
        c.llama_sampler_chain_add(chain, stage)
    return chain
