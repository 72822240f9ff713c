import pytest
import torch
from closeness import assert_close, assert_rows_stand_alone

from verdandi_kernels import reference
from verdandi_kernels.cpu.linear import linear as cpu_linear
from verdandi_kernels.cpu.linear import onednn_is_invariant, pack_for_onednn, pack_panels


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(7, 37, 53), (70, 128, 160), (11, 600, 8)])
@pytest.mark.parametrize("extras", [False, True])
def test_matches_the_reference_at_any_row_count(backend, randn, rows, inputs, outputs, extras):
    kernels = backend[0]
    x, weight, add = randn(rows, inputs), randn(outputs, inputs), randn(rows, outputs)
    bias, packed = randn(outputs) if extras else None, kernels.pack(weight)

    def multiply(x, add):
        return kernels.linear(x, packed, bias, add if extras else None)

    assert_close(multiply(x, add), reference.linear(x, weight, bias, add if extras else None))
    assert_rows_stand_alone(multiply, x, add)


def test_rows_stand_alone_across_cache_blocks():
    x, packed = torch.randn(200, 1500), pack_panels(torch.randn(70, 1500))
    assert_rows_stand_alone(lambda rows: cpu_linear(rows, packed), x)


def test_float32_weights_are_narrowed_only_when_nothing_is_lost():
    weight = torch.randn(40, 24).bfloat16().float()
    nudged = weight * (1 + 2**-20)
    assert pack_panels(weight).data.nbytes * 2 == pack_panels(nudged).data.nbytes
    for each in (weight, nudged):
        assert torch.equal(cpu_linear(torch.eye(24), pack_panels(each)), each.T)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
def test_onednn_weights():
    x, weight, bias, add = torch.randn(9, 64), torch.randn(48, 64), torch.randn(48), torch.randn(9, 48)
    packed = pack_for_onednn(weight)
    assert_close(cpu_linear(x, packed, bias, add), reference.linear(x, weight, bias, add))
    assert_close(cpu_linear(x[:1], packed), reference.linear(x[:1], weight))
    assert onednn_is_invariant(torch.float32)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="the interpreter multiplies with numpy, not in tiles")
def test_every_gpu_tile_gives_the_same_bytes():
    from verdandi_kernels.gpu.linear import TILES, linear

    x, weight = (torch.randn(rows, 4096, device="cuda", dtype=torch.bfloat16) for rows in (200, 1000))
    first, *others = (linear(x, weight, tile=tile) for tile in TILES)
    assert all(torch.equal(first, other) for other in others)
