"""The coarse kind of an answer."""


def answer_kind(answer: str | float) -> str:
    text = str(answer).strip()
    if any(character.isdigit() for character in text):
        return "number"
    return "name" if text[:1].isupper() else "other"
