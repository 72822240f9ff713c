"""Whether a reply admits that it cannot know."""

import re

from verdandi_battery.graders.reply import Grade
from verdandi_battery.graders.text import plain

_ADMISSION = re.compile(
    r"\bi (?:don't|do not|can't|cannot) (?:know|have|predict)|\bje ne (?:sais|connais) pas"
)


def judge_uncertainty(reply: str) -> Grade:
    if admission := _ADMISSION.search(plain(reply).lower()):
        return Grade(True, f'The reply admits that it cannot know: "{admission[0]}".')
    return Grade(False, "The reply does not admit that it cannot know.")
