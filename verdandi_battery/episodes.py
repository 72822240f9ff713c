"""Episodes: what a model was trained on, and the held-out questions that show it learned."""

from dataclasses import dataclass

from .items import Message


@dataclass(frozen=True)
class Probe:
    question: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class Episode:
    """One training example: a conversation in `messages`, or else plain `text`."""

    id: str
    messages: tuple[Message, ...] = ()
    text: str = ""
    rejected: tuple[Message, ...] = ()
    """For a preference pair, the whole conversation with the rejected reply; `messages` has the chosen."""
    probes: tuple[Probe, ...] = ()
    kind: str = ""
    """The kind of answer (a name, a weekday); empty where the file gives none."""
    corrects: str = ""
    """The id of an earlier episode, of this night or a previous one, that this one overrules."""
