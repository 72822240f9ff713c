import torch

TOLERANCE = {torch.float32: 2e-5, torch.float16: 4e-3, torch.bfloat16: 3e-2}


def assert_close(actual, expected):
    tolerance = TOLERANCE[expected.dtype]
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance * expected.abs().max().item())


def assert_rows_stand_alone(operation, *tensors):
    """Each slice of the rows gives the bytes that it gives inside the whole batch."""
    whole = operation(*tensors)
    for rows in (slice(0, 1), slice(2, 5), slice(3, None), slice(-1, None)):
        assert torch.equal(operation(*(tensor[rows] for tensor in tensors)), whole[rows])
