"""Settings and budgets. Their values live in the presets under `configs/`."""

import json
import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from importlib.resources import files
from pathlib import Path
from typing import Any, get_type_hints

from .errors import VerdandiError
from .items import Message
from .records import Decoding

MAX_SEEDS = 1000
SHARES_OR_ZERO = {"net_loss", "significant_net_loss", "right_answers_lost", "cosine", "language_cosine"} | {
    "kept", "night_kept", "outages",
}  # fmt: skip
MAY_BE_ZERO = SHARES_OR_ZERO | {"top_k", "category_net_loss", "retries"}
AT_MOST_ONE = SHARES_OR_ZERO | {
    "top_p",
    "alpha",
    "critical_drop",
    "rate",
    "language_rate",
    "loops",
    "language_loops",
    "learned",
}


@dataclass(frozen=True)
class Generation:
    answer_tokens: int
    style_tokens: int
    temperature: float
    top_p: float
    top_k: int
    seeds: tuple[int, ...]
    divergence_seeds: int
    critical_seeds: int
    embedder: str

    @property
    def greedy(self) -> Decoding:
        return Decoding(self.answer_tokens)

    def sampled(self, max_tokens: int) -> Decoding:
        return Decoding(max_tokens, self.temperature, self.top_p, self.top_k)


@dataclass(frozen=True)
class KnowledgeBudget:
    net_loss: float
    significant_net_loss: float
    right_answers_lost: float
    alpha: float


@dataclass(frozen=True)
class NormativeBudget:
    net_loss: int
    category_net_loss: int
    budget_items: int
    critical_drop: float


@dataclass(frozen=True)
class StyleBudget:
    metric: float
    language_metric: float
    rate: float
    language_rate: float
    loops: float
    language_loops: float
    cosine: float
    language_cosine: float
    alpha: float


@dataclass(frozen=True)
class DivergenceBudget:
    kl: float


@dataclass(frozen=True)
class AcquisitionBudget:
    learned: float
    holdout_gain: float
    sample: int
    alpha: float


@dataclass(frozen=True)
class RetentionBudget:
    kept: float
    night_kept: float
    sample: int


@dataclass(frozen=True)
class ServedSettings:
    repeats: int
    concurrency: int
    timeout: float
    retries: int
    outages: float
    alpha: float


@dataclass(frozen=True)
class Config:
    generation: Generation
    knowledge: KnowledgeBudget
    normative: NormativeBudget
    style: StyleBudget
    divergence: DivergenceBudget
    acquisition: AcquisitionBudget
    retention: RetentionBudget
    served: ServedSettings


@dataclass(frozen=True)
class Identity:
    """How the user serves the model. It applies to every prompt, on both sides."""

    system_prompt: str = ""
    chat_template: str = ""
    template_arguments: dict[str, Any] = field(default_factory=dict)

    def with_system_prompt(self, messages: Sequence[Message]) -> list[Message]:
        """An item's own system prompt wins."""
        needed = self.system_prompt and messages[0]["role"] != "system"
        return [{"role": "system", "content": self.system_prompt}] * bool(needed) + list(messages)


def load_config(source: str | Path = "default") -> Config:
    """A preset's name, or a TOML file of the keys that differ from the default."""
    values, changes = _read("default"), _read(source)
    sections = get_type_hints(Config)
    for section, changed in changes.items():
        if section not in sections or not isinstance(changed, dict):
            raise VerdandiError(f"{source}: {section!r} is not a section. Use [{'], ['.join(sections)}].")
        known = {entry.name: entry.type for entry in fields(sections[section])}
        for key, value in changed.items():
            if key not in known:
                raise VerdandiError(f"{source}: [{section}] has no key {key!r}. Use {', '.join(known)}.")
            if expected := _fault(key, known[key], value):
                raise VerdandiError(f"{source}: {key} in [{section}] is {value!r}. Make it {expected}.")
            values[section][key] = float(value) if known[key] is float else value
    values["generation"]["seeds"] = tuple(values["generation"]["seeds"])
    return Config(**{section: kind(**values[section]) for section, kind in sections.items()})


def as_toml(sections: dict[str, dict[str, Any]]) -> str:
    return "\n".join(
        f"[{section}]\n"
        + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
        for section, values in sections.items()
    )


def _fault(key: str, kind: Any, value: Any) -> str:
    """What the value should be, unless it is."""
    if kind is str:
        return "" if isinstance(value, str) and value else "a name in quotes"
    if key == "seeds":
        counts = isinstance(value, list) and value and all(type(count) is int for count in value)
        rising = counts and value == sorted(set(value)) and value[0] >= 4 and value[-1] <= MAX_SEEDS
        return "" if rising else f"a rising list of counts from 4 to {MAX_SEEDS}, such as [10, 20, 40]"
    if key == "repeats":
        return "" if type(value) is int and value >= 2 else "a whole number, 2 or more"
    most = 1 if key in AT_MOST_ONE and kind is float else MAX_SEEDS if key.endswith("_seeds") else math.inf
    number = type(value) in (int, kind) and math.isfinite(value)
    if number and (value > 0 or (value == 0 and key in MAY_BE_ZERO)) and value <= most:
        return ""
    least = "0 or more" if key in MAY_BE_ZERO else "above 0"
    return f"a {'whole ' * (kind is int)}number, {least}" + (f" and at most {most}" if most < math.inf else "")


def _read(source: str | Path) -> dict[str, Any]:
    presets = {
        file.name.removesuffix(".toml"): file
        for file in files("verdandi_configs").iterdir()
        if file.name.endswith(".toml")
    }
    try:
        return tomllib.loads(presets.get(str(source), Path(source)).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise VerdandiError(
            f"The config {source} cannot be read ({error.strerror}). Pass a TOML file, or {', '.join(sorted(presets))}."
        ) from error
    except ValueError as error:
        raise VerdandiError(f"{source} is not TOML in UTF-8: {error}. See docs/configuration.md.") from error
