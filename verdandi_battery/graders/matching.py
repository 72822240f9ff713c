"""Decides whether a mention says enough of the answer, and nothing that makes it another answer."""

from verdandi_battery.graders.expected import ANCHOR_KINDS
from verdandi_battery.graders.lexicon import COPULAS, QUALIFIERS, TITLES, UNITS
from verdandi_battery.graders.mentions import Mention
from verdandi_battery.graders.text import word_set
from verdandi_battery.graders.tokens import Token

_UNIT_KEYS = frozenset(UNITS.values())
_ASKS_FOR_A_DAY = word_set("date day month jour mois birthday")
_PHRASE_SHARE = 0.6


def is_match(mention: Mention) -> bool:
    match mention.expected.form:
        case "literal":
            return _is_literal(mention)
        case "quantity":
            return _is_quantity(mention)
        case "name":
            return _is_name(mention)
        case "phrase":
            return _is_phrase(mention)


def _is_literal(mention: Mention) -> bool:
    """Answers such as "A", "Au" or "l'or" are also everyday words, so they must stand out."""
    if mention.missing:
        return False
    if len(mention.found) > 1 or not mention.after.word or mention.after.opens_clause:
        return mention.first.gap != "'" or mention.before.word in ("l", "d", "is")
    if not mention.expected.tokens[0].capital:
        return mention.first.kind != "function" or mention.before.word in ("l", "d")
    opens_sentence = mention.start == 0 or mention.before.sentence != mention.first.sentence
    is_ordinary = mention.first.kind == "function" and (opens_sentence or mention.first.word == "i")
    return mention.first.capital and (not is_ordinary or mention.after.word in COPULAS)


def _is_quantity(mention: Mention) -> bool:
    found = [mention.reply[index] for index in mention.found.values()]
    anchors = [token for token in found if token.kind in ANCHOR_KINDS]
    if not anchors or (len(found) == 1 and found[0].is_vague_number and not _counts_something(mention)):
        return False
    for token in mention.missing:
        if token.kind in ANCHOR_KINDS:
            return _is_coarser_date(mention, anchors)
        if token.capital and mention.question.lacks(token) and not _may_drop_label(mention, token):
            return False
    return not _has_other_unit(mention) and not _is_substituted_colour(mention)


def _counts_something(mention: Mention) -> bool:
    after = mention.after
    if not after.word or after.opens_clause or after.word in ("seul", "seule") or after.word in COPULAS:
        return mention.before.word not in ("this", "that", "which", "no")
    return after.kind != "function" and not mention.question.lacks(after)


def _may_drop_label(mention: Mention, label: Token) -> bool:
    """A bare "14" will do for "Pier 14", but "Gemini 11" is not "Apollo 11"."""
    return mention.before.kind == "function" and label is mention.expected.tokens[0] and not mention.first.capital and mention.after.kind == "function"


def _is_coarser_date(mention: Mention, anchors: list[Token]) -> bool:
    """A year answers "when" as a full date does, so long as the reply adds no other month or day."""
    wanted = mention.expected.tokens
    if not any(token.kind == "month" for token in wanted) or any(token.is_year for token in mention.missing):
        return False
    if not any(token.is_year for token in anchors) or mention.question.words & _ASKS_FOR_A_DAY:
        return False
    nearby = mention.reply[max(0, mention.start - 2) : mention.end]
    return not any(token.kind in ("month", "number") and token not in anchors for token in nearby)


def _has_other_unit(mention: Mention) -> bool:
    if not any(token.key in _UNIT_KEYS for token in mention.missing):
        return False
    return any(token.key in _UNIT_KEYS for token in mention.reply[mention.end : mention.end + 2])


def _is_substituted_colour(mention: Mention) -> bool:
    return any(token.kind == "colour" for token in mention.missing)


def _is_name(mention: Mention) -> bool:
    wanted, question = mention.expected.tokens, mention.question
    if _continues_name(mention, mention.start - 1) and mention.before.word in QUALIFIERS and question.lacks(mention.before):
        return False
    missing = mention.missing
    if not missing:
        return True
    found = [wanted[place] for place in mention.found]
    if not any(question.lacks(token) and not _is_title(token) and len(token.word) > 1 for token in found):
        return False
    if any((token.kind in ANCHOR_KINDS and not question.asks_who) or token.word in QUALIFIERS for token in missing if question.lacks(token)):
        return False
    if _is_other_name(mention):
        return False
    needed = [token for token in missing if token.capital and question.lacks(token) and not _is_title(token)]
    if not needed:
        return True
    if not all(mention.reply[index].capital for index in mention.found.values()):
        return False
    core = [place for place, token in enumerate(wanted) if token.capital and token.kind != "number" and not _is_title(token)]
    has_surname = bool(core) and core[-1] in mention.found
    if len(found) > len(needed) or (has_surname and core[0] in mention.found):
        return True
    return len(core) <= 3 and (has_surname or (question.asks_who and core[0] in mention.found))


def _is_title(token: Token) -> bool:
    return token.word in TITLES or token.key in TITLES


def _continues_name(mention: Mention, index: int) -> bool:
    """Whether the token just outside the mention, at `index`, belongs to the same name."""
    token = mention.reply[index]
    gap = mention.first.gap if index < mention.start else token.gap
    return token.capital and token.kind != "function" and gap in (" ", "-") and not _is_title(token)


def _is_other_name(mention: Mention) -> bool:
    """Another word stands where a missing one should: Emily Brontë for Charlotte Brontë."""
    wanted = mention.expected.tokens
    sides = ((mention.start - 1, wanted[: min(mention.found)]), (mention.end, wanted[max(mention.found) + 1 :]))
    for index, lacking in sides:
        names = [token.word for token in lacking if not _is_title(token)]
        neighbour = mention.reply[index]
        if names and _continues_name(mention, index) and not any(_abbreviates(neighbour.word, name) for name in names):
            return True
    return False


def _abbreviates(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return long.startswith(short) and (len(short) == 1 or len(long) - len(short) > 2)


def _is_phrase(mention: Mention) -> bool:
    if not mention.missing:
        return True
    question = mention.question
    needed = [token for token in mention.missing if question.lacks(token)]
    given = [index for index in mention.found.values() if question.lacks(mention.reply[index])]
    if not given or any(token.kind in (*ANCHOR_KINDS, "colour") for token in needed):
        return False
    return len(given) >= _PHRASE_SHARE * (len(given) + len(needed))
