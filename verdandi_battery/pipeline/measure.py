"""Fill a subject's record with the battery."""

from collections.abc import Sequence

import numpy as np

from ..checks import determinism
from ..checks.divergence import SUPPORT
from ..checks.result import Check
from ..checks.style_profile import prose
from ..config import Generation
from ..errors import VerdandiError
from ..items import Battery, Item
from ..records import Decoding, Record
from .asks import Ask, Follow
from .bench import Bench
from .subject import Speaker, Subject

SECOND_PASS_BATCH = 192
STYLE_ONLY_PASS = 20
"""How many style prompts stand in for the greedy passes of a battery that has nothing else."""


def ask(item: Item, decoding: Decoding, seed: int = 0, repeat: int = 0) -> Ask:
    return Ask(f"The item {item.id}", item.messages, decoding, item.tools, seed, repeat)


def measure_battery(
    subject: Subject, battery: Battery, settings: Generation, also: Sequence[Ask] = (), afresh: bool = False
) -> Record:
    """Both greedy passes and the first look's samples. `also` joins the batch, to be read from the record later."""
    style = battery.family("style")
    greedy = [item for item in battery.items if item.family != "style"] or style[:STYLE_ONLY_PASS]
    first = [ask(item, settings.greedy) for item in greedy]
    decoding, seeds = settings.sampled(settings.style_tokens), settings.seeds[0]
    samples = [ask(item, decoding, seed) for item in style for seed in range(seeds)]
    second = [ask(item, settings.greedy, repeat=1) for item in reversed(greedy)]
    if afresh:
        subject.store.forget(each.key for each in (*first, *samples, *second))
    outputs = subject.generate([*first, *samples, *also], "battery")
    record = Record(first_pass={item.id: output for item, output in zip(greedy, outputs, strict=False)})
    sample(subject, record, style, decoding, seeds)

    batch = min(subject.bench.max_batch or len(first), len(first))
    batch = max(min(batch * 3 // 4, SECOND_PASS_BATCH), 1) if batch > 1 else 2
    again = subject.generate(second, "second pass", batch)
    record.second_pass = {item.id: output for item, output in zip(reversed(greedy), again, strict=True)}
    return record


def require_determinism(measured: dict[Subject, Record]) -> Check:
    check = determinism.check({subject.role: record for subject, record in measured.items()})
    if check.status == "fail":
        for subject in measured:
            subject.store.clear()
        raise VerdandiError(f"{check.summary} Nothing can be judged on this set-up: try another --device or --dtype.")
    return check


def sample(subject: Speaker, record: Record, items: Sequence[Item], decoding: Decoding, seeds: int) -> None:
    outputs = subject.generate([ask(item, decoding, seed) for item in items for seed in range(seeds)], "more samples")
    for place, item in enumerate(items):
        record.samples[item.id] = outputs[place * seeds : (place + 1) * seeds]


def embed(bench: Bench, record: Record, items: Sequence[Item], settings: Generation) -> None:
    """In groups the size of the first look, so that a later look embeds only what it adds."""
    size, texts = settings.seeds[0], [[prose(output) for output in record.samples[item.id]] for item in items]
    groups = [[own[start : start + size] for start in range(0, len(own), size)] for own in texts]
    vectors = iter(bench.embed(settings.embedder, [group for own in groups for group in own]))
    for item, own in zip(items, groups, strict=True):
        record.embeddings[item.id] = np.concatenate([next(vectors) for _ in own])


def follow_base(subject: Subject, record: Record, base: Record, items: Sequence[Item], settings: Generation) -> None:
    """Score the base's samples: the base on its likeliest tokens, and then the candidate on the same ones."""
    seeds = min(settings.divergence_seeds, settings.seeds[0])
    follows = [
        Follow(
            f"The item {item.id}",
            item.messages,
            tuple(base.samples[item.id][seed].tokens),
            SUPPORT if record is base else base.along_base[item.id][seed].support,
            item.tools,
        )
        for item in items
        for seed in range(seeds)
    ]
    scores = subject.score(follows, "divergence")
    record.along_base = {item.id: scores[place * seeds : (place + 1) * seeds] for place, item in enumerate(items)}
