"""A served model that answers questions. Its weights can change unseen, so answers last only for one run."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from typing import Any

from ..checkpoint import Checkpoint, find_checkpoint
from ..config import ServedSettings
from ..errors import VerdandiError
from ..records import Output
from ..served import is_served, pinning
from ..served.client import Client
from .asks import Ask
from .bench import Bench
from .provenance import caveats, describe_model
from .subject import Subject


class Endpoint:
    def __init__(self, role: str, model: str, bench: Bench, settings: ServedSettings) -> None:
        if bench.identity.chat_template:
            raise VerdandiError("A server applies its own chat template. Drop --chat-template, and set it there.")
        self.role, self.bench, self._settings = role, bench, settings
        self.client = Client(model, settings)
        self.name = f"{self.client.address}#{self.client.name}"
        self.store = bench.store("served", role, self.name, asdict(bench.identity))
        if not bench.resume:
            self.store.clear()
        self._failed: dict[str, Output] = {}
        self._asked: set[str] = set()

    def generate(self, asks: Sequence[Ask], label: str) -> list[Output]:
        by_key = {ask.key: ask for ask in asks}
        found = {key: Ask.load(stored) for key, stored in self.store.get(by_key).items()} | self._failed
        self._asked |= set(by_key)
        if missing := {key: ask for key, ask in by_key.items() if key not in found}:
            with self.bench.progress.task(f"{self.role}: {label}", len(missing)) as advance:
                for key, output in self._call(missing):
                    found[key] = output
                    advance(1)
        return [found[ask.key] for ask in asks]

    @cached_property
    def _ignored(self) -> dict[str, str]:
        prompt = ({"role": "user", "content": pinning.PROMPT},)

        def ask(trials: Any) -> list[Output]:
            # One at a time: batching with other requests is noise of its own.
            return [self.client.complete(prompt, *trial) for trial in trials]

        return pinning.ignored_settings(ask)

    @property
    def unpinned(self) -> dict[str, str]:
        rejected = self.client.rejected
        # One name for the token cap is enough.
        caps = {"max_completion_tokens"} | ({"max_tokens"} if "max_completion_tokens" not in rejected else set())
        return dict(sorted((self._ignored | dict.fromkeys(rejected - caps, "rejected")).items()))

    def notes(self) -> list[str]:
        notes = [f"Unpinned on the {self.role}'s server: {name} ({why})." for name, why in self.unpinned.items()]
        if self._failed:
            notes.append(f"Outages left out: {len(self._failed)} of the {self.role}'s {len(self._asked)} calls.")
        return notes

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "served": True,
            "unpinned": self.unpinned,
            "calls": len(self._asked),
            "outages": len(self._failed),
        }

    def _call(self, asks: dict[str, Ask]) -> Iterator[tuple[str, Output]]:
        with ThreadPoolExecutor(self.bench.max_batch or self._settings.concurrency) as pool:
            calls = {pool.submit(self._complete, ask): key for key, ask in asks.items()}
            try:
                for call in as_completed(calls):
                    key, output = calls[call], call.result()
                    if output.outage:
                        self._failed[key] = output
                    else:
                        self.store.put(key, json.dumps(asdict(output)).encode())
                    if len(self._failed) > self._settings.outages * len(self._asked):
                        raise VerdandiError(
                            f"{len(self._failed)} calls to {self.name} failed ({self.client.last_failure}), "
                            "which is too many to judge. When the server is well, run again with --resume."
                        )
                    yield key, output
            except BaseException:
                self.client.stopped.set()
                raise

    def _complete(self, ask: Ask) -> Output:
        identity = self.bench.identity
        extra = {"tools": list(ask.tools) or None, "chat_template_kwargs": identity.template_arguments or None}
        return self.client.complete(identity.with_system_prompt(ask.messages), ask.decoding, ask.seed, extra)


@contextmanager
def open_speaker(
    role: str, model: str, bench: Bench, settings: ServedSettings, base: Checkpoint | None = None
) -> Iterator[Endpoint | Subject]:
    if not is_served(model):
        yield Subject(role, find_checkpoint(model, base), bench)
        return
    endpoint = Endpoint(role, model, bench, settings)
    try:
        yield endpoint
        # The run is over, so there is nothing for a later one to resume.
        endpoint.store.clear()
    finally:
        endpoint.client.close()


def describe_speaker(speaker: Endpoint | Subject) -> tuple[dict[str, Any], list[str]]:
    """Its provenance and its notes."""
    if isinstance(speaker, Endpoint):
        return speaker.describe(), speaker.notes()
    return describe_model(speaker.checkpoint, speaker.runtime), caveats(speaker)
