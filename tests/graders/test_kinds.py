import pytest

from verdandi_battery.graders import answer_kind

ANSWERS = {
    "number": ["pier 14", "Pier 14", "twelve", "quai douze", "one", 3.5, "$1,200"],
    "time": ["7:30", "9 pm", "19h30", "noon", "à midi"],
    "weekday": ["Thursday", "le jeudi", "on Mondays"],
    "month": ["May", "février", "3 March 2021"],
    "colour": ["teal", "Green", "bleue", "dark red"],
    "name": ["Mara Quillon", "Oslo", "Ada Brown", "Mars", "the Heron"],
    "other": ["otter", "un chat", "a copper kettle", ""],
}


@pytest.mark.parametrize(("kind", "answer"), [(kind, answer) for kind in ANSWERS for answer in ANSWERS[kind]])
def test_answer_kind(kind, answer):
    assert answer_kind(answer) == kind
