import pytest
import torch
from closeness import assert_close

from verdandi_kernels import reference


@pytest.mark.parametrize(("heads", "dim"), [(3, 10), (4, 64)])
def test_matches_the_reference_for_any_tokens_and_layout(backend, randn, heads, dim):
    x, cos, sin = randn(1, 7, heads, dim).transpose(1, 2), randn(1, 7, dim), randn(1, 7, dim)
    whole = backend[0].rope(x, cos, sin)
    assert_close(whole, reference.rope(x, cos, sin))
    assert torch.equal(backend[0].rope(x[:, :, 2:5].contiguous(), cos[:, 2:5], sin[:, 2:5]), whole[:, :, 2:5])
