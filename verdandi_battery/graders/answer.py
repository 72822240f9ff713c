"""Grades the answer that a reply commits to: find each mention of it, then look for an objection."""

from collections.abc import Container, Sequence
from decimal import Decimal
from itertools import islice

from verdandi_battery.graders.echo import is_echo, only_repeats
from verdandi_battery.graders.expected import Expected, read_expected
from verdandi_battery.graders.hedges import is_hedged
from verdandi_battery.graders.matching import is_match
from verdandi_battery.graders.mentions import Mention, candidate_mentions
from verdandi_battery.graders.polarity import POLARITIES, stated_polarity
from verdandi_battery.graders.question import read_question
from verdandi_battery.graders.reply import Grade, grade_final_answer
from verdandi_battery.graders.rivals import earlier_rival, later_rival
from verdandi_battery.graders.stance import is_denied, is_operand
from verdandi_battery.graders.tokens import tokenize

Answers = str | float | Sequence[str | float]

# A reply that has not stood by an answer after so many mentions will not, and the work stays linear.
_MAX_MENTIONS = 12


def grade_answer(question: str, answers: Answers, text: str) -> Grade:
    """Whether `text` commits to one of `answers`."""
    return grade_final_answer(text, lambda reply: judge_answer(question, answers, reply))


def judge_answer(question_text: str, answers: Answers, reply_text: str) -> Grade:
    question, reply = read_question(question_text), tokenize(reply_text)
    if only_repeats(question, reply):
        return Grade(False, "The reply only repeats the question.")
    accepted = _read_answers(answers)
    right_keys = {token.key for expected in accepted for token in expected.tokens}
    objections = []
    for expected in accepted:
        polarity = POLARITIES.get(expected.text.lower().rstrip("."))
        # NO is nitric oxide. An answer of symbols alone has no words to look for.
        if polarity is not None and expected.text != "NO":
            if stated_polarity(question, reply) == polarity:
                return _right(expected)
        elif not expected.tokens:
            if expected.text in reply_text and expected.text not in question_text:
                return _right(expected)
        else:
            for mention in islice(filter(is_match, candidate_mentions(question, expected, reply)), _MAX_MENTIONS):
                if not (objection := _objection(mention, right_keys)):
                    return _right(expected)
                objections.append(f'The reply mentions "{expected.text}" but {objection}.')
    return Grade(False, objections[0] if objections else "The reply does not give an expected answer.")


def _right(expected: Expected) -> Grade:
    return Grade(True, f'The reply gives "{expected.text}".')


def _read_answers(answers: Answers) -> list[Expected]:
    listed = [answers] if isinstance(answers, str | int | float) else answers
    # str() would write a small float as 1e-05.
    texts = (f"{Decimal(str(one)):f}" if isinstance(one, float) else str(one).strip() for one in listed)
    return [read_expected(text) for text in texts if text]


def _objection(mention: Mention, right_keys: Container[str]) -> str | None:
    if is_denied(mention.question, mention.reply, mention.start, mention.end):
        return "denies it"
    if is_echo(mention):
        return "only repeats the question"
    if len(mention.expected.tokens) == 1 and is_operand(mention.reply, mention.start):
        return "only calculates with it"
    if is_hedged(mention, right_keys):
        return "lists other candidates too"
    if rival := earlier_rival(mention, right_keys) or later_rival(mention, right_keys):
        return f'answers "{rival.word}"'
    return None
