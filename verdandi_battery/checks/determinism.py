"""Two greedy passes must give the same bytes, or nothing else can be trusted."""

from collections.abc import Sequence
from itertools import zip_longest

from ..hashing import digest
from ..phrases import count
from ..records import Record
from .result import Check


def first_difference(first: Sequence[object], second: Sequence[object]) -> int | None:
    return next((place for place, (a, b) in enumerate(zip_longest(first, second)) if a != b), None)


def check(records: dict[str, Record]) -> Check:
    """`records` is by role."""
    hashes = {}
    for role, record in records.items():
        for id, output in record.first_pass.items():
            if (place := first_difference(output.tokens, record.second_pass[id].tokens)) is not None:
                return Check("fail", f"The {role}'s two passes differ, first at token {place + 1} of {id}.")
        hashes[role] = digest([output.tokens for output in record.first_pass.values()])
    items = count(len(next(iter(records.values())).first_pass), "item")
    return Check("pass", f"Two greedy passes over {items} gave the same bytes.", evidence={"hashes": hashes})
