"""Judge candidates against their base."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..checkpoint import checkpoints_in, find_checkpoint
from ..config import Config
from ..errors import VerdandiError
from ..inputs import load_episodes
from ..report.files import clear_verdict
from ..served import is_served
from ..verdict import Verdict
from .delivery import Delivery
from .exam import Exam
from .lessons import Lessons, choose_lessons
from .options import Options, PathLike
from .spread import spread


def gate(
    base: PathLike | None,
    candidate: PathLike | Sequence[PathLike],
    episodes: PathLike | None = None,
    out: PathLike | None = None,
    *,
    holdout: PathLike | None = None,
    identity_only: bool = False,
    all_checkpoints: bool = False,
    lineage: str | None = None,
    link: PathLike | None = None,
    on_promote: str | None = None,
    ray: str | None = None,
    **options: Any,
) -> Verdict:
    """The verdict, or the best of several, also written to `out` if given.

    Raises `VerdandiError` when it cannot judge. `base` may be None once the lineage has begun.
    """
    if out is not None:
        clear_verdict(Path(out))
    chosen = Options(**options)
    config, battery = chosen.read()
    lessons = _read_lessons(episodes, holdout, identity_only, config)
    names = _candidates(candidate, all_checkpoints)
    served = any(map(is_served, [str(base), *names]))
    if not lineage and (link or on_promote or base is None):
        raise VerdandiError("Without --lineage NAME, the gate needs BASE and CANDIDATE, and has no link or command.")
    if lineage and served:
        raise VerdandiError(
            "A lineage keeps weights, and a served model has none. Track it with `verdandi history URL`."
        )
    if ray is not None and served:
        raise VerdandiError("--ray spreads weights over a cluster, and a served model has none. Drop --ray.")
    arguments = ["--identity-only"] * identity_only + chosen.arguments()
    for option, file in (("--holdout", holdout), ("--episodes", episodes)):
        arguments[:0] = [option, str(file)] if file else []

    folder = None if out is None else Path(out)
    with chosen.bench() as bench, spread(Exam(battery, lessons, config, bench, arguments, folder), ray) as exam:
        if lineage:
            from .nightly import judge_night

            return judge_night(lineage, None if base is None else str(base), names, exam, Delivery.of(link, on_promote))
        if served:
            from .served_gate import compare_served

            comparisons = [compare_served(str(base), name, exam) for name in names]
        else:
            before = find_checkpoint(str(base))
            candidates = [find_checkpoint(name, before) for name in names]
            comparisons = exam.each(before, candidates, lambda own, after: own.compare(before, after))
        return exam.write(exam.best([exam.verdict(each) for each in comparisons])[1])


def _candidates(given: PathLike | Sequence[PathLike], all_checkpoints: bool) -> list[str]:
    names = [str(given)] if isinstance(given, str | Path) else list(map(str, given))
    if all_checkpoints:
        names = [str(Path(name, inside)) for name in names for inside in checkpoints_in(Path(name).expanduser())]
    if not names:
        raise VerdandiError("There is no candidate. Pass one, or with --all-checkpoints a folder that holds some.")
    return names


def _read_lessons(episodes: PathLike | None, holdout: PathLike | None, identity_only: bool, config: Config) -> Lessons:
    if identity_only and (episodes or holdout):
        raise VerdandiError("--identity-only ignores what was learned. Drop it, or drop --episodes and --holdout.")
    if identity_only:
        return Lessons()
    if not episodes and not holdout:
        raise VerdandiError(
            "Nothing says what the candidate should have learned. Pass its training file as --episodes, "
            "or pass --identity-only for a copy that should only stay the same."
        )
    trained, held_out = (load_episodes(Path(file)) if file else [] for file in (episodes, holdout))
    return choose_lessons(trained, held_out, config.acquisition)
