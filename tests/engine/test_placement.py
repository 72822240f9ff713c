from types import SimpleNamespace

import pytest
import torch

from verdandi_battery.engine.hardware import GIB, choose_hardware
from verdandi_battery.engine.weights import place_on_gpus
from verdandi_battery.errors import VerdandiError

FIRST = torch.device("cuda:0")


@pytest.fixture
def cards(monkeypatch):
    """Pretend to have 48 GiB cards with this much free."""

    def install(*free):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(free))
        monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 6))
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=48 * GIB))
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: (free[card] * GIB, 48 * GIB))

    return install


def test_a_gpu_is_the_default_where_there_is_one(cards):
    pytest.importorskip("triton")
    cards(48)
    hardware = choose_hardware()
    assert (hardware.device, hardware.dtype, hardware.graphs) == (FIRST, torch.bfloat16, True)
    assert choose_hardware("cpu").device.type == "cpu"


def test_a_gpu_that_is_not_there_is_no_reason_to_use_the_cpu(cards):
    cards()
    with pytest.raises(VerdandiError, match="no device 'cuda'"):
        choose_hardware("cuda")


def test_a_card_that_another_process_filled_gets_the_need_named(cards):
    cards(3, 48)
    with pytest.raises(VerdandiError, match=r"needs 15\.0 GiB .* 3\.0 GiB is free on cuda:0"):
        place_on_gpus(14 * GIB, FIRST)


def test_only_a_model_too_large_for_one_card_is_spread(cards):
    cards(48, 48)
    assert place_on_gpus(14 * GIB, FIRST) == {"": FIRST}
    assert place_on_gpus(70 * GIB, FIRST) == "auto"
    with pytest.raises(VerdandiError, match=r"needs 142\.0 GiB"):
        place_on_gpus(140 * GIB, FIRST)
