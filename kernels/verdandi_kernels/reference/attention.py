import torch
from torch import Tensor

from ..definitions import Paging
from .activation import soft_cap


def new_cache(kv_heads: int, slots: int, head_dim: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """One layer's keys and values: [2, kv_heads, slots, at least head_dim]."""
    return torch.empty(2, kv_heads, slots, head_dim, dtype=dtype, device=device)


def attention(
    query: Tensor, key: Tensor, value: Tensor, cache: Tensor, paging: Paging,
    scale: float, window: int = 0, cap: float = 0.0,
) -> Tensor:  # fmt: skip
    """Write key and value [tokens, kv_heads, dim] to the cache, then attend with query [tokens, heads, dim].

    A token sees its sequence up to itself, or the last `window` positions. `cap` soft-caps the scores.
    """
    written = paging.table[paging.rows, paging.positions]
    cache[0][:, written] = key.transpose(0, 1)
    cache[1][:, written] = value.transpose(0, 1)
    out = torch.empty_like(query)
    for token, (row, position) in enumerate(zip(paging.rows, paging.positions.tolist(), strict=True)):
        first = max(0, position + 1 - window) if window else 0
        seen = cache[:, :, paging.table[row, first : position + 1]].float()
        keys, values = seen.repeat_interleave(query.shape[1] // key.shape[1], dim=1)
        scores = torch.einsum("hd,hnd->hn", query[token].float(), keys) * scale
        scores = soft_cap(scores, cap) if cap else scores
        out[token] = torch.einsum("hn,hnd->hd", scores.softmax(-1), values)
    return out
