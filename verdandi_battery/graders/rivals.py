"""Other answers that a reply gives, before the expected one or in its place."""

from collections.abc import Container

from verdandi_battery.graders.expected import ANCHOR_KINDS
from verdandi_battery.graders.lexicon import ARTICLES, COPULAS
from verdandi_battery.graders.mentions import Mention
from verdandi_battery.graders.stance import clause_before, is_denied, is_operand, is_reported
from verdandi_battery.graders.text import word_set
from verdandi_battery.graders.tokens import Token

_HORIZON = 120
_INTRODUCERS = COPULAS | word_set("by par called named appelle")
_PLACE_INTRODUCERS = word_set("in at a en au dans")
_ADVERBS = word_set("actually indeed really still definitely bien probably")
_INTERJECTIONS = word_set(
    """okay ok oh ah hello hi hey sorry thanks absolutely certainly correct right exactly great good answer question
    note hmm wait today nope unfortunately bonjour bonsoir salut desole merci exactement absolument reponse voici
    voila pardon apologies"""
)
_ASIDES = word_set(
    """who whom whose which while whereas although though than like near next beside after before unlike friend rival
    contemporary inspired influenced admired compared qui dont tandis alors pres comme apres avant ami contemporain
    inspire"""
)
_ALIASES = word_set("known called named aka alias name connu appele nom")
_CONCESSIONS = word_set("although though while whereas like despite comme malgre")
_CORRECTIONS = word_set("actually wait correction sorry mean no non pardon plutot fait")
_CONCLUSIONS = word_set("so therefore thus answer total result finally donc reponse resultat")


def earlier_rival(mention: Mention, right_keys: Container[str]) -> Token | None:
    """The answer that the reply gave first, where that makes the mention a passing one."""
    reply = mention.reply
    for index in range(min(mention.start, _HORIZON)):
        end = _rival_end(mention, index, right_keys)
        if not end or end > mention.start:
            continue
        between = {token.word for token in reply[end : min(mention.start, end + _HORIZON)]}
        lead = {token.word for _, token in clause_before(reply, mention.start)}
        if lead & _ALIASES or _supersedes(mention, index):
            return None
        is_apart = reply[index].sentence != mention.first.sentence or between & _ASIDES
        if is_apart or _answers_more_directly(mention, index) or _opens_own_clause(mention, end):
            return reply[index]
    return None


def later_rival(mention: Mention, right_keys: Container[str]) -> Token | None:
    """The answer that the reply goes on to prefer."""
    reply = mention.reply
    lead = {token.word for _, token in clause_before(reply, mention.start)}
    gives_way = bool(lead & _CONCESSIONS) or is_reported(reply, mention.start)
    for index in range(mention.end, min(len(reply) - 1, mention.end + _HORIZON)):
        if reply[index].sentence > mention.first.sentence + 2:
            break
        if (gives_way or _is_announced(mention, index)) and _rival_end(mention, index, right_keys):
            return reply[index]
    return None


def _is_announced(mention: Mention, index: int) -> bool:
    """Whether a correction or "the answer is" leads straight to the token."""
    if mention.reply[index].kind == "function":
        return False
    for place in range(index - 1, max(mention.end, index - 9) - 1, -1):
        token = mention.reply[place]
        if token.word in ("answer", "reponse"):
            return mention.question.lacks(mention.reply[index]) and not any(other.word in ("question", "q") or "?" in other.gap for other in mention.reply[mention.end + 1 : place + 1])
        if token.word in _CORRECTIONS and (token.opens_clause or mention.reply[place - 1].kind == "function"):
            return True
        if mention.question.lacks(token):
            return False
    return False


def _supersedes(mention: Mention, rival: int) -> bool:
    """Whether the mention corrects the rival, or concludes the working that the rival is a step of."""
    reply = mention.reply
    lead = {token.word for token in reply[max(rival, mention.start - 8) : mention.start]}
    if lead & (_CORRECTIONS - {"fait"}) or lead & {"answer", "reponse"}:
        return True
    if {token.word for _, token in clause_before(reply, rival)} & _CONCESSIONS:
        return True
    if mention.first.kind != "number":
        return False
    given = {token.key for token in mention.question.tokens if token.kind == "number"}
    restated = given <= {token.key for _, token in clause_before(reply, rival)}
    return len(given) > 1 and not restated and bool("=" in mention.first.gap or lead & _CONCLUSIONS or mention.before.word in COPULAS)


def _answers_more_directly(mention: Mention, rival: int) -> bool:
    """In "6 legs and 8 eyes" the number that answers is the one with the question's noun."""
    noun = mention.reply[rival + 1]
    counts_the_noun = noun.kind == "word" and not noun.opens_clause and not mention.question.lacks(noun)
    return mention.first.kind == "number" and counts_the_noun and mention.question.lacks(mention.after)


def _opens_own_clause(mention: Mention, rival_end: int) -> bool:
    """In "It is Sydney, and Canberra is inland" the mention is the subject of another remark."""
    return mention.after.word in COPULAS - {"s"} and not mention.after.opens_clause and mention.reply[rival_end].opens_clause


def _rival_end(mention: Mention, index: int, right_keys: Container[str]) -> int:
    """Where the rival that starts at `index` ends; 0 where none does."""
    reply, token = mention.reply, mention.reply[index]
    if token.kind == "function" or token.key in right_keys:
        return 0
    own = [mention.reply[place] for place in mention.found.values()]
    if mention.expected.form == "quantity" or own[0].kind == "colour":
        end = index + 1 if _is_rival_value(mention, index, own) else 0
    else:
        end = _rival_name_end(mention, index)
    if not end or any(other.key in right_keys for other in reply[index:end]) or "?" in reply[end].gap:
        return 0
    return 0 if is_denied(mention.question, reply, index, end) or is_reported(reply, index) else end


def _is_rival_value(mention: Mention, index: int, own: list[Token]) -> bool:
    token = mention.reply[index]
    values = [one for one in own if one.kind in (*ANCHOR_KINDS, "colour")]
    if not values or token.is_vague_number or is_operand(mention.reply, index):
        return False
    value = next((one for one in values if one.is_year), values[0])
    if (token.kind, token.is_year) != (value.kind, value.is_year):
        return False
    if token.kind == "number" and not token.is_year and "month" in (mention.reply[index - 1].kind, mention.reply[index + 1].kind):
        return value is not own[-1] or len(values) > 1
    return mention.question.lacks(token) or _is_asserted(mention, index, index + 1)


def _is_asserted(mention: Mention, start: int, end: int) -> bool:
    """A word of the question is an answer only where a clause ends on it: "it's Lyon"."""
    before, after = mention.reply[start - 1], mention.reply[end]
    return before.word in COPULAS and (after.opens_clause or not after.word)


def _rival_name_end(mention: Mention, start: int) -> int:
    reply, question = mention.reply, mention.question
    wants_capital = mention.first.capital and mention.expected.form != "phrase"
    if reply[start].word in _INTERJECTIONS or reply[start].kind in ANCHOR_KINDS or (wants_capital and not reply[start].capital):
        return 0
    end = start + 1
    while end < start + 4 and reply[end].kind != "function" and reply[end].gap in (" ", "-") and reply[end].capital >= wants_capital:
        end += 1
    after = reply[end]
    if not any(map(question.lacks, reply[start:end])):
        return end if _is_asserted(mention, start, end) else 0
    ends_phrase = after.opens_clause or not after.word
    if start == 0 or (start == 1 and reply[0].word in ARTICLES):
        stands_alone = after.sentence > 0 and end - start <= 3
        is_subject = not ends_phrase and not question.lacks(after) and after.kind != "function"
        is_described = after.word in COPULAS - {"s"} or ("," in after.gap and after.word in ("a", "an", "un", "une", "who", "qui"))
        return end if stands_alone or (wants_capital and (is_subject or is_described)) else 0
    lead = start - 1
    while lead > max(0, start - 3) and reply[lead].word in _ADVERBS | {"the", "le", "la", "l"}:
        lead -= 1
    introducer = reply[lead].word
    is_introduced = introducer in _INTRODUCERS or (question.asks_where and introducer in _PLACE_INTRODUCERS - {"a"})
    if introducer in ("by", "par") and not question.asks_who:
        return 0
    if not wants_capital:
        return end if is_introduced and ends_phrase and end - start <= 2 and reply[start].sentence == 0 else 0
    return end if is_introduced and (ends_phrase or (after.kind == "function" and after.word != "s")) else 0
