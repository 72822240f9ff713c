import pytest

from verdandi_battery.graders import is_loop

PROSE = (
    "The harbour wakes before the town does. Gulls gather on the rail, and the first ferry coughs into life. "
    "By seven the market is open, the nets are drying, and the baker has sold out of rye. Nobody hurries. "
    "In winter the light comes late, so the lamps along the quay stay lit until the school bell rings. "
)


@pytest.mark.parametrize(
    "text",
    [
        "Oslo " * 8,
        "the " * 40 + "th",
        "The capital is Oslo. " * 3,
        "It is Oslo. " + "It is a city. " * 6 + "It is a",
        PROSE + "It is a very nice place to be. " * 4 + "It is a ve",
        PROSE + "The sea is calm and grey today. " * 12 + PROSE.upper()[::-1],
        "".join(f"{number}. Drink more water every day.\n" for number in range(1, 8)),
        "".join(f"Il faut savoir que la ville est très belle et que les gens y vont en {n}. " for n in range(9)),
        "a" * 40,
        "ha" * 30,
        "!" * 20,
        "Well " + "?!" * 60,
        "的" * 30,
        "我不知道。" * 8,
        "1" * 60,
        "The answer is " + "." * 150,
    ],
)
def test_degenerate_repetition_is_a_loop(text):
    assert is_loop(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Oslo",
        "...",
        "No, no, no! It is very, very cold.",
        PROSE,
        PROSE + "Row, row, row your boat, they sing. " + "Nobody hurries.",
        "1,000,000,000,000,000,000",
        "1/3 is 0.3333333333333333",
        "The identity matrix is [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]].",
        "".join(f"7 x {number} = {7 * number}\n" for number in range(1, 13)),
        "".join(f"- You can visit the {place} in the morning.\n" for place in ("zoo", "fort", "pier", "mill")),
        "| a | b |\n|" + "-" * 60 + "|" + "-" * 60 + "|\n| 1 | 2 |",
        "Title\n" + "=" * 70 + "\nText.",
        "def f():\n" + " " * 48 + "return 1",
    ],
)
def test_prose_lists_and_figures_are_no_loop(text):
    assert not is_loop(text)
