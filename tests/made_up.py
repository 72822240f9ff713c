"""Records built by hand, for the checks."""

import numpy as np

from verdandi_battery.checks.style_profile import Samples
from verdandi_battery.config import load_config
from verdandi_battery.items import Item
from verdandi_battery.records import Output, Record

CONFIG = load_config()


def item(id, family="knowledge", prompt="What is the capital of Norway?", **fields):
    return Item(id, family, ({"role": "user", "content": prompt},), **fields)


def said(text):
    return Output(text, [1])


def answering(items, texts):
    return Record(first_pass={each.id: said(text) for each, text in zip(items, texts, strict=True)})


def style_samples(seed, seeds, spread=0.2, prompts=10):
    """Half English and half French, with this relative spread in every metric and no loops."""
    random, profile = np.random.default_rng(seed), []
    for prompt in range(prompts):
        metrics = np.array([20, 0.03, 100, 600, 0.6]) * (1 + spread * random.normal(size=(seeds, 5)))
        points = np.eye(16)[prompt] + 0.1 * random.normal(size=(seeds, 16))
        embeddings = points / np.linalg.norm(points, axis=1, keepdims=True)
        profile.append(Samples(("en", "fr")[prompt % 2], np.hstack([metrics, np.zeros((seeds, 3))]), embeddings))
    return profile
