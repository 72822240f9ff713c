"""What was measured of a model. Plain data: the checks read it, and the store keeps it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray


@dataclass(frozen=True)
class Decoding:
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int = 0


@dataclass(frozen=True)
class Output:
    text: str
    tokens: list[int]
    cut: bool = False
    """Whether the token cap ended it."""
    opening: str = ""
    """What the template wrote at the start of the reply, such as `<think>`."""
    outage: bool = False
    """A served model's call failed. It is no answer at all, and is left out on both sides."""

    @property
    def reply(self) -> str:
        return self.opening + self.text


class Scores(NamedTuple):
    """Log-probabilities along a continuation of n tokens."""

    tokens: NDArray[Any]
    """[n]"""
    logprobs: NDArray[Any]
    """[n]"""
    support: NDArray[Any]
    """[n, k] ids"""
    support_logprobs: NDArray[Any]
    """[n, k]"""


@dataclass
class Record:
    """One model's measurements. Everything is keyed by item id; lists run over seeds, from 0."""

    first_pass: dict[str, Output] = field(default_factory=dict)
    second_pass: dict[str, Output] = field(default_factory=dict)
    samples: dict[str, list[Output]] = field(default_factory=dict)
    embeddings: dict[str, NDArray[Any]] = field(default_factory=dict)
    """[seeds, width] unit vectors of the style samples."""
    along_base: dict[str, list[Scores]] = field(default_factory=dict)
    """On the base's samples and its likeliest tokens."""
    probes: dict[str, list[Output]] = field(default_factory=dict)
    """By episode id, in the order of its probes."""
    replies: dict[str, list[Scores]] = field(default_factory=dict)
    """By episode id, along its assistant turns or its text."""
    rejected: dict[str, list[Scores]] = field(default_factory=dict)
    """By episode id, along the rejected reply of a preference pair."""
    token_texts: list[str] = field(default_factory=list)
    """By token id."""
