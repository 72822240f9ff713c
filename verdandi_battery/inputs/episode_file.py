"""Episode files: a night's training rows, with their probes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..episodes import Episode, Probe
from ..errors import VerdandiError
from . import limits
from .answers import parse_answers
from .columns import ITEM_COLUMNS, PROBE_COLUMNS
from .conversations import parse_conversations
from .files import read_rows
from .ids import IdMaker, check_unique
from .rows import Row, RowError, filled_names, first_given, located
from .values import as_label, as_records, as_text, check_writable, shown

_PROBE_EXAMPLE = '{"question": "Which pier?", "answers": ["pier 14"]}'


def load_episodes(path: str | Path) -> list[Episode]:
    return parse_episodes(read_rows(path, limits.MAX_EPISODES))


def parse_episodes(rows: list[Row]) -> list[Episode]:
    ids, episodes = IdMaker(), []
    for row in rows:
        with located(row.place):
            episodes.append(_episode(row.fields, ids))
    check_unique((episode.id, row.place) for episode, row in zip(episodes, rows, strict=True))
    _check_corrections(episodes, rows)
    return episodes


def _episode(fields: dict[str, Any], ids: IdMaker) -> Episode:
    messages, rejected = parse_conversations(fields)
    text = "" if messages else as_text(fields.get("text"), "text")
    if not messages and not text:
        raise RowError(
            f"the row has nothing to train on; it gives only {shown(filled_names(fields))}. "
            "Fill in 'messages', 'conversations', 'instruction' and 'output', 'prompt' and 'completion', "
            "'chosen' and 'rejected', or 'text'."
        )
    probes = as_records(first_given(fields, *PROBE_COLUMNS), "probes", _PROBE_EXAMPLE)
    episode = Episode(
        id=as_text(fields.get("id"), "id"),
        messages=messages,
        text=text,
        rejected=rejected,
        probes=tuple(_probe(probe, number) for number, probe in enumerate(probes, start=1)),
        kind=as_label(fields.get("kind"), "kind"),
        corrects=as_text(fields.get("corrects"), "corrects"),
    )
    check_writable(episode)
    return episode if episode.id else replace(episode, id=ids.make("episode", [messages, text, rejected]))


def _probe(fields: dict[str, Any], number: int) -> Probe:
    question = as_text(first_given(fields, *ITEM_COLUMNS["prompt"]), "a probe's question")
    answers = parse_answers(first_given(fields, *ITEM_COLUMNS["answers"]))
    if not question or not answers:
        missing = "answer" if question else "question"
        raise RowError(f"probe {number} has no {missing}. Write it as {_PROBE_EXAMPLE}.")
    limits.check_prompt_length(len(question))
    return Probe(question, answers)


def _check_corrections(episodes: list[Episode], rows: list[Row]) -> None:
    """An id that is not in the file is allowed: it belongs to an earlier night."""
    positions = {episode.id: position for position, episode in enumerate(episodes)}
    for position, episode in enumerate(episodes):
        if positions.get(episode.corrects, -1) >= position:
            raise VerdandiError(
                f"{rows[position].place}: 'corrects' names {episode.corrects!r}, which is not an earlier "
                "episode. Give the correction its own id, and put it after the episode it corrects."
            )
