import pytest
import torch
from closeness import assert_close, assert_rows_stand_alone

from verdandi_kernels import reference


def test_log_normalizer(backend, randn):
    logits = (randn(6, 5003) * 4)[:, :5001]
    assert_close(backend[0].log_normalizer(logits), reference.log_normalizer(logits))
    assert_rows_stand_alone(backend[0].log_normalizer, logits)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_row_that_is_not_finite_has_no_normalizer(backend, randn):
    logits = randn(4, 100)
    logits[0, 3], logits[1, 99], logits[2, 0] = torch.nan, torch.inf, -torch.inf
    assert backend[0].log_normalizer(logits).isnan().tolist() == [True, True, True, False]


def test_top_tokens_break_ties_by_lowest_id(backend, randn):
    logits = (randn(3, 5001) * 2).round()
    assert torch.equal(backend[0].top_tokens(logits, 12), reference.top_tokens(logits, 12))
