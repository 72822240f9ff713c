import os
import time

import pytest

from verdandi_battery.inputs import limits, load_battery, load_episodes


def test_a_huge_file_is_refused(write, refusal):
    path = write("a.jsonl", "")
    os.truncate(path, limits.MAX_FILE_BYTES + 1)
    assert "over the limit of 256 MiB" in refusal(load_episodes, path)


def test_parquet_is_measured_unpacked(write, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    assert "unpacked" in refusal(load_episodes, write("a.parquet", [{"text": "a" * 1000}] * 200))


def test_reading_stops_at_the_first_row_over_the_limit(write, refusal):
    path = write("a.jsonl", '"Hi"\n' * (limits.MAX_ITEMS + 1) + "not JSON")
    assert "line 50001: over the limit of 50,000" in refusal(load_battery, [path])


def test_the_item_limit_covers_all_sources_together(write, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMS", 3)
    files = [write("a.txt", "A\nB\n"), write("b.txt", "C\nD\n")]
    assert "b.txt, line 2: over the limit of 3 items" in refusal(load_battery, files)


def test_a_prompt_is_read_whole_up_to_the_limit(write, refusal):
    prompt = "a" * limits.MAX_PROMPT_CHARACTERS
    assert load_battery([write("a.csv", f"id,prompt\na,{prompt}\n")]).items[0].prompt == prompt
    assert "line 1: the prompt has 1,000,001" in refusal(load_battery, [write("a.txt", prompt + "a")])


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_chats_read_in_linear_time(write, name):
    def seconds_per_chat(count):
        chat = {"messages": [{"role": "user", "content": "Hi " * 50}, {"role": "assistant", "content": "Ho"}]}
        path = write(name, [chat] * count)
        start = time.process_time()
        assert len(load_episodes(path)) == count
        return (time.process_time() - start) / count

    # Quadratic time would make the ratio 16.
    assert seconds_per_chat(8000) < 5 * seconds_per_chat(500)
