"""What a night gives to test acquisition on, and how it is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ..checks.acquisition import holdout, probes, training
from ..checks.result import Check
from ..config import AcquisitionBudget, Generation
from ..episodes import Episode
from ..errors import VerdandiError
from ..hashing import digest
from ..items import Message
from ..records import Record
from .asks import Ask, Follow
from .subject import Speaker, Subject

MOST_TURNS = 4
"""Of a held-out conversation's assistant turns."""
CHECKS = {"probes": probes.check, "holdout": holdout.check, "training": training.check}


@dataclass(frozen=True)
class Lessons:
    source: str = ""
    """Empty for an identity-only gate."""
    episodes: Sequence[Episode] = ()
    notes: list[str] = field(default_factory=list)
    corrected: Sequence[str] = ()
    """The ids of the earlier episodes that this night overrules."""

    def asks(self, settings: Generation) -> list[Ask]:
        return [
            Ask(f"A probe of {episode.id}", ({"role": "user", "content": probe.question},), settings.greedy)
            for episode in self.episodes
            for probe in episode.probes
            if self.source == "probes"
        ]

    def ask_probes(self, speaker: Speaker, record: Record, settings: Generation) -> None:
        outputs = iter(speaker.generate(self.asks(settings), "probes"))
        record.probes = {episode.id: list(islice(outputs, len(episode.probes))) for episode in self.episodes}

    def measure(self, subject: Subject, record: Record, settings: Generation) -> None:
        if self.source == "probes":
            self.ask_probes(subject, record, settings)
            return
        chosen = {episode.id: _turns(episode, episode.messages) for episode in self.episodes}
        rejected = {}
        if self.source == "training":
            chosen = {id: turns[:1] for id, turns in chosen.items()}
        else:
            pairs = [episode for episode in self.episodes if episode.rejected]
            rejected = {episode.id: _turns(episode, episode.rejected)[-1:] for episode in pairs}
            chosen = {id: turns[-1:] if id in rejected else turns[:MOST_TURNS] for id, turns in chosen.items()}
        follows = [turn for side in (chosen, rejected) for turns in side.values() for turn in turns]
        scores = iter(subject.score(follows, "episodes"))
        record.replies, record.rejected = (
            {id: list(islice(scores, len(turns))) for id, turns in side.items()} for side in (chosen, rejected)
        )

    def check(self, base: Record, candidate: Record, budget: AcquisitionBudget) -> Check:
        if not self.source:
            return Check("skipped", "Identity only: nothing shows that the candidate learned anything.")
        result = CHECKS[self.source](self.episodes, base, candidate, budget)
        return replace(result, notes=[*self.notes, *result.notes])


def choose_lessons(episodes: Sequence[Episode], held_out: Sequence[Episode], budget: AcquisitionBudget) -> Lessons:
    """Probes decide where there are any, then a validation split, then the training file."""
    corrected = {episode.corrects for episode in episodes}
    current = [episode for episode in episodes if episode.id not in corrected]
    notes = probes.repeated_note(current)
    probed = [replace(each, probes=kept) for each in current if each.probes and (kept := probes.held_out(each))]
    trained = {content_key(episode) for episode in episodes} if held_out else set()
    unseen = [example for example in held_out if content_key(example) not in trained]
    if held_out and not unseen:
        raise VerdandiError("Every example in --holdout is also in the training file. Pass a split not trained on.")
    if len(unseen) < len(held_out):
        notes.append(f"Left out, because they were trained on: {len(held_out) - len(unseen)} held-out examples.")
    source, found = ("probes", probed) if probed else ("holdout", unseen) if unseen else ("training", current)
    if source == "probes" and unseen:
        notes.append("The probes decide, so --holdout was not used.")
    if len(found) > budget.sample:
        notes.append(f"Tried {budget.sample} of {len(found):,}, chosen by the hash of their content.")
        found = sorted(found, key=content_key)[: budget.sample]
    return Lessons(source, found, notes, sorted(corrected - {""}))


def content_key(episode: Episode) -> str:
    return digest([episode.text, episode.messages])


def _turns(episode: Episode, messages: tuple[Message, ...]) -> list[Follow]:
    name = f"The episode {episode.id}"
    if not messages:
        return [Follow(name, (), {"content": episode.text})]
    turns = [Follow(name, messages[:at], turn) for at, turn in enumerate(messages) if turn["role"] == "assistant"]
    if not turns:
        raise VerdandiError(f"{name} has no assistant turn to learn. Add one, or remove the episode.")
    return turns
