import pytest
from closeness import assert_close, assert_rows_stand_alone

from verdandi_kernels import reference


@pytest.mark.parametrize("width", [37, 576])
def test_matches_the_reference_at_any_row_count(backend, randn, width):
    x, scale = randn(9, width) * 3, randn(width).float()
    assert_close(backend[0].rms_norm(x, scale, 0.5), reference.rms_norm(x, scale, 0.5))
    assert_rows_stand_alone(lambda rows: backend[0].rms_norm(rows, scale, 0.5), x)
