"""After a promotion: does the endpoint behave like the candidate, or still like the base?"""

from collections import Counter
from pathlib import Path
from typing import Any

from ..checkpoint import find_checkpoint
from ..checks.determinism import first_difference
from ..errors import VerdandiError
from ..inputs import load_episodes
from ..report.files import as_json, prepare, write_whole
from ..served import is_served
from ..stats.counts import mcnemar
from ..verdict import FORMAT_VERSION
from .endpoint import describe_speaker, open_speaker
from .lessons import Lessons, choose_lessons
from .measure import ask
from .options import Options, PathLike
from .subject import Subject, measured_afresh_if_stale

ALPHA = 0.01
SENTENCES = {
    "candidate": "The endpoint behaves like the candidate.",
    "base": "The endpoint still behaves like the base. Check that the adapter is loaded and that this name selects it.",
    "neither": "The endpoint behaves like neither model. Check the export, the chat template and the system prompt.",
    "inconclusive": "The two models differ on too few items to tell them apart. Add the night's --episodes.",
}


def verify(
    base: PathLike,
    candidate: PathLike,
    endpoint: str,
    episodes: PathLike | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Its `serves` is candidate, base, neither or inconclusive. Also written to `out`, if given."""
    if out is not None:
        prepare(Path(out), ["verify.json"])
    if not is_served(endpoint):
        raise VerdandiError(f"{endpoint} is no address. Write the endpoint as http://host:port/v1#NAME.")
    chosen = Options(**options)
    config, battery = chosen.read()
    lessons = choose_lessons(load_episodes(Path(episodes)), [], config.acquisition) if episodes else Lessons()
    asks = [ask(item, config.generation.greedy) for item in battery.items if item.family != "style"]
    asks += lessons.asks(config.generation)
    before = find_checkpoint(str(base))
    after = find_checkpoint(str(candidate), before)
    with chosen.bench() as bench, open_speaker("endpoint", endpoint, bench, config.served) as server:
        subjects = Subject("base", before, bench), Subject("candidate", after, bench)
        early, late = measured_afresh_if_stale(lambda: [subject.generate(asks, "items") for subject in subjects])
        telling = [
            (each, a.text.strip(), b.text.strip())
            for each, a, b in zip(asks, early, late, strict=True)
            if a.text.strip() != b.text.strip()
        ]
        replies = server.generate([each for each, *_ in telling], "items")
        model, notes = describe_speaker(server)
    rows = [
        {
            "item": each.name,
            "base": a,
            "candidate": b,
            "endpoint": reply.text,
            "follows": _follows(reply.text.strip(), a, b),
        }
        for (each, a, b), reply in zip(telling, replies, strict=True)
        if not reply.outage
    ]
    counts = Counter(row["follows"] for row in rows)
    serves = _serves(counts, len(rows))
    result = {
        "format_version": FORMAT_VERSION,
        "serves": serves,
        "reason": SENTENCES[serves],
        "follows": {name: counts[name] for name in ("candidate", "base", "neither")},
        "notes": notes,
        "endpoint": model,
        "items": rows,
    }
    if out is not None:
        write_whole(Path(out, "verify.json"), as_json(result))
    return result


def _follows(reply: str, base: str, candidate: str) -> str:
    """Which way it goes where the two part. Further on, a server's own rounding takes it elsewhere."""
    fork = first_difference(base, candidate) or 0
    matches = [
        name for name, text in (("base", base), ("candidate", candidate)) if reply[: fork + 1] == text[: fork + 1]
    ]
    return matches[0] if matches else "neither"


def _serves(counts: Counter[str], total: int) -> str:
    for name, other in (("candidate", "base"), ("base", "candidate")):
        if 2 * counts[name] > total and mcnemar(counts[name], counts[other]) <= ALPHA:
            return name
    return "inconclusive" if mcnemar(total, 0) > ALPHA else "neither"
