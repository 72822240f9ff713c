import pytest

from verdandi_battery.inputs import describe_file

ASK, REPLY = {"role": "user", "content": "Which pier?"}, {"role": "assistant", "content": "Pier 14."}
PROBE = {"question": "Where?", "answers": ["14"]}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "One\nTwo\n", "a battery of 2 items (0 knowledge, 0 normative, 2 style)"),
        ("a.csv", "question,answer\n3 + 4?,7\n", "a battery of 1 item (1 knowledge, 0 normative, 0 style)"),
        ("a.csv", "question,answer,Notes\n3 + 4?,7,easy\n", "Ignored columns: 'notes'."),
        ("a.jsonl", [{"messages": [ASK]}], "a battery of 1 item"),
        ("a.jsonl", [{"messages": [ASK, REPLY]}], "1 episode (1 conversation) with 0 probes."),
        ("a.jsonl", [{"prompt": "A?", "chosen": "a", "rejected": "b"}], "1 episode (1 preference pair)"),
        (
            "a.parquet",
            [{"text": "A.", "probes": [PROBE, PROBE]}, {"text": "B."}],
            "2 episodes (2 texts) with 2 probes. Episodes without a probe: 1.",
        ),
    ],
)
def test_the_summary(write, name, content, expected):
    assert expected in describe_file(write(name, content))


def test_a_faulty_first_row_does_not_change_the_kind_of_file(write, refusal):
    path = write("a.jsonl", [{"messages": [ASK]}, {"messages": [ASK, REPLY]}])
    assert "line 1: the row has no answer to learn from" in refusal(describe_file, path)
