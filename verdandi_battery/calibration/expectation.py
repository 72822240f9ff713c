"""Does this calibration repeat an earlier one, byte for byte?"""

from typing import Any

from ..checks.determinism import first_difference

COMPARED = ("environment", "model", "battery")


def compare_with_earlier(earlier: dict[str, Any], current: dict[str, Any]) -> dict[str, Any]:
    before, after = (
        {f"{part}.{key}": value for part, facts in _circumstances(side).items() for key, value in facts.items()}
        for side in (earlier, current)
    )
    changed = [
        f"{key}: {before.get(key)} then, {after.get(key)} now"
        for key in sorted(before | after)
        if before.get(key) != after.get(key) and key != "model.name"
    ]
    for name in dict.fromkeys([*earlier["tokens"], *current["tokens"]]):
        then, now = (side["tokens"].get(name, "").split() for side in (earlier, current))
        if (place := first_difference(then, now)) is not None:
            ids = ["".join(tokens[place : place + 1]) or "nothing" for tokens in (then, now)]
            summary = f"The bytes differ, first at token {place + 1} of {name}: {ids[0]} then, {ids[1]} now."
            return {"same": False, "summary": summary, "changed": changed}
    return {
        "same": True,
        "summary": f"All {len(current['tokens'])} outputs have the same bytes.",
        "changed": changed,
    }


def _circumstances(calibration: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        **{part: calibration[part] for part in COMPARED},
        "generation": calibration["config"]["generation"],
    }
