import numpy as np
import pytest
import torch
from scipy import stats

from verdandi_kernels import cpu, reference
from verdandi_kernels.definitions import NON_FINITE, Draws
from verdandi_kernels.reference.sample import philox


def draws(rows, temperature, top_p=1.0, top_k=0, device="cpu", vary="streams"):
    counter = torch.arange(rows)
    streams = counter * 0x1234567_89ABCD + 5 if vary == "streams" else torch.full((rows,), 77)
    steps = counter if vary == "steps" else counter % 3
    settings = (torch.full((rows,), value) for value in (top_k, float(temperature), top_p))
    return Draws(*(field.to(device) for field in (streams % 2**60, steps, *settings)))


def test_philox_gives_the_published_known_answer():
    counter = [np.array([word], np.uint64) for word in (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)]
    words = philox(0x299F31D0_A4093822, counter)
    assert [int(word[0]) for word in words] == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


@pytest.mark.parametrize(("temperature", "top_p", "top_k"), [(0, 1.0, 0), (0.8, 0.9, 0), (1.5, 1.0, 0), (1, 0.3, 4)])
def test_matches_the_reference_with_ties(backend, randn, temperature, top_p, top_k):
    kernels, device, _ = backend
    logits = (randn(12, 4203) * 4).round()[:, :4201] / 2
    settings = draws(12, temperature, top_p, top_k, device)
    assert torch.equal(kernels.sample(logits, settings), reference.sample(logits, settings))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("temperature", [0, 0.8])
def test_a_row_that_is_not_finite_gives_no_token(backend, randn, temperature):
    logits = randn(4, 50)
    logits[0, 7], logits[1, 49], logits[2, 0] = torch.nan, torch.inf, -torch.nan
    tokens = backend[0].sample(logits, draws(4, temperature, device=backend[1]))
    assert (tokens == NON_FINITE).tolist() == [True, True, True, False]


@pytest.mark.parametrize("vary", ["streams", "steps"])
@pytest.mark.parametrize(("temperature", "top_p", "top_k", "kept"), [(1, 1.0, 0, 8), (0.8, 0.9, 0, 4), (2, 1.0, 3, 3)])
def test_the_distribution_is_the_exact_one(temperature, top_p, top_k, kept, vary):
    logits, rows = torch.tensor([0.5, 3.0, -1.0, 2.0, 1.5, 2.0, 0.0, -3.0]), 100_000
    ranking = [1, 3, 5, 4, 0, 6, 2, 7]
    exact = (logits[ranking[:kept]].double() / temperature).softmax(0)
    counts = cpu.sample(logits.expand(rows, -1), draws(rows, temperature, top_p, top_k, vary=vary)).bincount(
        minlength=8
    )
    assert counts[ranking[:kept]].sum() == rows
    assert stats.chisquare(counts[ranking[:kept]], exact * rows).pvalue > 0.001


def test_close_models_mostly_draw_the_same_tokens():
    generator = torch.Generator().manual_seed(0)
    logits, nudge = torch.randn(2, 500, 300, generator=generator)
    first, second = (cpu.sample(each, draws(500, 1.0)) for each in (logits, logits + 0.03 * nudge))
    assert 0.9 < (first == second).float().mean() < 1
