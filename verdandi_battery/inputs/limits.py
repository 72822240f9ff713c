"""Sizes far above real use, past which a file is more likely a mistake than a battery or a night."""

from .rows import RowError

MAX_FILE_BYTES = 256 * 2**20
MAX_ITEMS = 50_000
MAX_EPISODES = 200_000
MAX_PROMPT_CHARACTERS = 1_000_000


def check_prompt_length(characters: int) -> None:
    if characters > MAX_PROMPT_CHARACTERS:
        raise RowError(
            f"the prompt has {characters:,} characters, over the limit of {MAX_PROMPT_CHARACTERS:,}. Shorten it."
        )
