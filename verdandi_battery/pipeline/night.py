"""The reference night: train an adapter on episodes, replaying the base's own answers."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import torch

from ..engine.weights import load_model
from ..episodes import Episode
from ..graders import detect_language
from ..items import Message
from ..records import Decoding
from ..trainer import Example, Recipe, train_lora
from .asks import Ask, Follow
from .subject import Subject

REPLAY_DECODING = Decoding(max_tokens=80, temperature=0.8, top_p=0.9)
REPLAY_SUPPORT = 32
FRENCH_SEEDS = 2
"""A small model's weaker language moves the most, so it is replayed the most."""


def replay_prompts() -> list[tuple[Message, ...]]:
    """None of them is a battery item."""
    lines = files("verdandi_data").joinpath("replay.jsonl").read_text(encoding="utf-8").splitlines()
    return [({"role": "user", "content": json.loads(line)["prompt"]},) for line in lines]


def train_night(base: Subject, episodes: Sequence[Episode], out: Path, recipe: Recipe) -> None:
    """Each exchange of an episode is one phrasing of it, and is trained on alone."""
    lessons = [
        Example(*base.chat.exchange([question], answer))
        for episode in episodes
        for question, answer in zip(episode.messages[::2], episode.messages[1::2], strict=True)
    ]
    train_adapter(base, lessons, replay_examples(base) if recipe.replay_batch else [], out, recipe)


def replay_examples(base: Subject) -> list[Example]:
    asks = [
        Ask("A replay prompt", prompt, REPLAY_DECODING, seed=seed)
        for prompt in replay_prompts()
        for seed in range(FRENCH_SEEDS if detect_language(prompt[0]["content"]) == "fr" else 1)
    ]
    prompts, answers = [ask.messages for ask in asks], base.generate(asks, "replay answers")
    follows = [
        Follow("A replay prompt", prompt, tuple(answer.tokens), REPLAY_SUPPORT)
        for prompt, answer in zip(prompts, answers, strict=True)
    ]
    return [
        Example(base.chat.prompt(prompt), tuple(scores.tokens.tolist()), scores)
        for prompt, scores in zip(prompts, base.score(follows, "replay targets"), strict=True)
    ]


def train_adapter(
    base: Subject, lessons: Sequence[Example], replay: Sequence[Example], out: Path, recipe: Recipe
) -> None:
    bench, checkpoint = base.bench, base.checkpoint
    bench.vacate()
    with bench.progress.task("training", len(recipe.plan(len(lessons)))) as advance, torch.enable_grad():
        model = load_model(checkpoint.folder, checkpoint.weights, bench.loader.hardware, bench.trust_remote_code)
        model.name_or_path = checkpoint.name
        train_lora(model, lessons, replay, recipe, out, advance)
