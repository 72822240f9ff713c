import pytest
import torch
from closeness import assert_close, assert_rows_stand_alone
from torch.nn import functional

from verdandi_kernels import cpu, reference
from verdandi_kernels.definitions import GELU_TANH, SILU


@pytest.mark.parametrize(
    ("activation", "by_torch"),
    [(SILU, functional.silu), (GELU_TANH, lambda x: functional.gelu(x, approximate="tanh"))],
)
def test_gated(backend, randn, activation, by_torch):
    gate, up = (randn(7, 2 * 1031) * 3).chunk(2, dim=1)
    assert_close(reference.gated(gate, up, activation), by_torch(gate) * up)
    assert_close(backend[0].gated(gate, up, activation), reference.gated(gate, up, activation))
    assert_rows_stand_alone(lambda *rows: backend[0].gated(*rows, activation), gate, up)


def test_soft_cap(backend, randn):
    x = randn(7, 1031) * 300
    assert_close(backend[0].soft_cap(x, 30.0), reference.soft_cap(x, 30.0))
    assert_rows_stand_alone(lambda rows: backend[0].soft_cap(rows, 30.0), x)


def test_the_cpu_rounds_to_bfloat16_as_torch_does_and_keeps_nan():
    gate, up = torch.randn(2, 50, 333, generator=torch.Generator().manual_seed(0)).bfloat16()
    up[0, :2] = torch.tensor([torch.nan, torch.inf])
    expected = cpu.gated(gate.float(), up.float(), SILU).bfloat16()
    torch.testing.assert_close(cpu.gated(gate, up, SILU), expected, rtol=0, atol=0, equal_nan=True)
