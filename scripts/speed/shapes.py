"""Random weights of real shapes, made without a network."""

import re
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from verdandi_battery.inputs import load_battery

COMMON = {"max_position_embeddings": 4096, "bos_token_id": None, "eos_token_id": 0}
SIZES = (
    "vocab_size",
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
)
SHAPES = {
    "1b": (65_536, 2048, 8192, 16, 32, 8),
    "7b": (150_000, 4096, 12_288, 32, 32, 8),
    "rehearsal": (4000, 32, 48, 1, 2, 1),
}
TEMPLATE = (
    "{% for message in messages %}{{ message.role }} : {{ message.content }} <end> {% endfor %}"
    "{% if add_generation_prompt %}assistant :{% endif %}"
)


def model(shape: str, device: torch.device, dtype: torch.dtype) -> Any:
    torch.manual_seed(0)
    config = transformers.LlamaConfig(**dict(zip(SIZES, SHAPES[shape], strict=True)), **COMMON)
    with device:
        return transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).eval().requires_grad_(False)


def tokenizer(shape: str) -> Any:
    """A token a word, so that the battery's prompts have their real lengths and share their real starts."""
    text = " ".join(message["content"] for item in load_battery().items for message in item.messages)
    known = ["<end>", "<unknown>", *sorted({"user", "assistant", ":", *re.findall(r"\w+|[^\w\s]+", text)})]
    words = known + [f"w{number}" for number in range(SHAPES[shape][0] - len(known))]
    core = Tokenizer(models.WordLevel({word: id for id, word in enumerate(words)}, unk_token="<unknown>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<end>", pad_token="<end>", chat_template=TEMPLATE
    )


def save_gate_inputs(shape: str, device: torch.device, dtype: torch.dtype, folder: Path) -> None:
    """`base`, a rank-16 `adapter` on all its linear layers, and an `embedder` of the default one's shape."""
    base, words = model(shape, device, dtype), tokenizer(shape)
    base.save_pretrained(folder / "base", max_shard_size="4GB")
    adapted = peft.get_peft_model(base, peft.LoraConfig(r=16, target_modules="all-linear"))
    for name, weight in adapted.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(std=1e-3)
    adapted.save_pretrained(folder / "adapter", save_embedding_layers=False)
    layers = 1 if shape == "rehearsal" else 12
    embedder = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=384,
        num_hidden_layers=layers,
        num_attention_heads=12,
        intermediate_size=1536,
        max_position_embeddings=128,
    )
    transformers.BertModel(embedder).save_pretrained(folder / "embedder")
    for name in ("base", "embedder"):
        words.save_pretrained(folder / name)
