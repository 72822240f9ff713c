"""An answer that is only one entry in a list of candidates."""

from collections.abc import Container

from verdandi_battery.graders.lexicon import ALTERNATIVES, ARTICLES, CONJUNCTIONS, MAYBES, UNITS
from verdandi_battery.graders.markup import LIST_ITEM
from verdandi_battery.graders.mentions import Mention
from verdandi_battery.graders.stance import is_denied
from verdandi_battery.graders.text import word_set
from verdandi_battery.graders.tokens import Token

_FILLERS = ARTICLES | MAYBES | word_set("in on at en it is s could might be c est")
_MAX_ENTRIES = 4
_TERSE_WORDS = 12


def is_hedged(mention: Mention, right_keys: Container[str]) -> bool:
    """Whether the mention is joined to other candidates by "or", or stands in a bare list of them."""
    entries = [entry for step in (-1, 1) for entry in _neighbours(mention, step)]
    others = [index for index, _ in entries if mention.reply[index].key not in right_keys]
    if not others:
        return False
    if any(joint == "or" for _, joint in entries):
        return not mention.question.asks_for_several or mention.question.offers_a_choice
    if mention.question.asks_for_several or (mention.expected.form == "phrase" and mention.first.kind == "word"):
        return False
    # "Austin, Texas, USA" is one place and "July 4, 1776" one date.
    if len(others) < 2 or (mention.question.asks_where and all(joint == "," for _, joint in entries)):
        return False
    return sum(map(mention.question.lacks, mention.reply[:40])) <= _TERSE_WORDS


def _neighbours(mention: Mention, step: int) -> list[tuple[int, str]]:
    """The entries listed before (step -1) or after (step 1) the mention, each with what joins it."""
    reply = mention.reply
    entries: list[tuple[int, str]] = []
    index = mention.start - 1 if step < 0 else mention.end
    joint, skipped = "", 0
    while 0 <= index < len(reply) - 1 and len(entries) < _MAX_ENTRIES and skipped <= 5:
        token = reply[index]
        gap = reply[index + 1].gap if step < 0 else token.gap
        if LIST_ITEM in gap or gap.strip() in ("/", ""):
            joint = joint or ("list" if gap.strip() or "\n" in gap else "")
        elif "," in gap:
            joint = joint or ","
        elif any(mark in gap for mark in ".!?;:)\n") and token.word not in ALTERNATIVES | MAYBES and joint != "or":
            break
        skipped += 1
        if token.word in ALTERNATIVES or (token.word in MAYBES and (joint or entries)):
            joint = "or"
        elif token.word in CONJUNCTIONS:
            joint = "and"
        elif _is_alike(mention, index):
            if joint:
                if is_denied(mention.question, reply, index, index + 1):
                    break
                entries.append((index, joint))
            joint, skipped = "", 0
        elif token.word not in _FILLERS and not _is_label(mention, token):
            break
        index += step
    return entries


def _is_label(mention: Mention, token: Token) -> bool:
    """The word that goes with each candidate, as in "pier 9 or pier 14"."""
    return mention.expected.form == "quantity" and token.kind == "word" and (
        not mention.question.lacks(token) or any(token.key == wanted.key for wanted in mention.expected.tokens)
    )


def _is_alike(mention: Mention, index: int) -> bool:
    token = mention.reply[index]
    own = [mention.reply[place] for place in mention.found.values()]
    if mention.expected.form == "quantity" or own[0].kind == "colour":
        # "100 Celsius or 212 Fahrenheit" is one value in two units.
        units = {UNITS.get(other.key) for other in (mention.reply[index + 1], mention.after, *own)} - {None}
        return len(units) < 2 and any(token.kind == one.kind != "word" and token.is_year == one.is_year for one in own)
    if own[-1].capital and mention.expected.form != "phrase":
        return token.capital and (token.kind != "function" or len(token.word) == 1 == len(own[0].word))
    # In a long reply "or" more often gives a synonym than a second guess.
    is_terse = sum(map(mention.question.lacks, mention.reply[:40])) <= len(own) + 4
    return (token.kind == "word" and is_terse and "," not in mention.after.gap + mention.reply[mention.start - 1].gap) or (token.kind == "word" and is_terse and len(own) == 1)
