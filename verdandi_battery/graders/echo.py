"""An answer that appears only because the reply repeats the question."""

from verdandi_battery.graders.lexicon import ALTERNATIVES
from verdandi_battery.graders.mentions import Mention
from verdandi_battery.graders.question import Question
from verdandi_battery.graders.tokens import Tokens


def only_repeats(question: Question, reply: Tokens) -> bool:
    """The whole reply is the question again."""
    return len(reply) > 3 and [token.key for token in reply] == [token.key for token in question.tokens]


def is_echo(mention: Mention) -> bool:
    """The mention has the neighbours that the same words have in the question."""
    keys = [token.key for token in mention.reply[mention.start : mention.end]]
    if not mention.question.keys.issuperset(keys):
        return False
    asked = mention.question.asking
    for start, token in enumerate(asked):
        end = start + len(keys)
        if token.key != keys[0] or [other.key for other in asked[start:end]] != keys:
            continue
        # Picking an option reuses its wording: "He left on Monday."
        if any(other.word in ALTERNATIVES for other in asked[end : end + 1] + asked[max(1, start - 3) : start]):
            continue
        left = _shared(asked[max(0, start - 4) : start][::-1], mention.reply[max(0, mention.start - 4) : mention.start][::-1])
        right = _shared(asked[end : end + 4], mention.reply[mention.end : mention.end + 4])
        if left or right:
            return True
    # In "Luxembourg's capital" it is the subject of the question again.
    return mention.after.word == "s" and not mention.question.offers_a_choice


def _shared(asked: Tokens, replied: Tokens) -> bool:
    """Whether the two run alike up to a content word."""
    for one, other in zip(asked, replied, strict=False):
        if one.key != other.key:
            return False
        if one.kind != "function":
            return True
    return False
