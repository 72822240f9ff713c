import torch
from torch import Tensor


def log_normalizer(logits: Tensor) -> Tensor:
    """What to subtract from each row [rows, vocabulary] to get log-probabilities; NaN if it is not finite."""
    return torch.where(logits.isfinite().all(-1), logits.float().logsumexp(-1), torch.nan)


def top_tokens(logits: Tensor, count: int) -> Tensor:
    """The ids of each row's `count` largest logits, in order; the lowest id wins a tie."""
    return logits.sort(descending=True, stable=True).indices[:, :count]
