"""CUDA graphs for decode: one for each padded batch size, captured when it is first needed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

ROW_STEP = 64
"""The matmul's smallest tile, so padding up to it is nearly free."""


class _Captured(NamedTuple):
    graph: torch.cuda.CUDAGraph
    feed: Tensor
    tokens: Tensor


class Graphs:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._pool = torch.cuda.graph_pool_handle()
        self._captured: dict[int, _Captured] = {}

    def run(self, step: Callable[[Tensor], Tensor], columns: list[tuple[int, ...]], padding: tuple[int, ...]) -> Tensor:
        """`step` of the [fields, rows] array of these columns. Padding changes no other row's bytes."""
        rows = len(columns) + -len(columns) % ROW_STEP
        feed = torch.from_numpy(np.array(columns + [padding] * (rows - len(columns))).T.copy())
        if captured := self._captured.get(rows):
            captured.feed.copy_(feed, non_blocking=True)
            captured.graph.replay()
            return captured.tokens[: len(columns)]
        # The first step of a size runs for real, which also compiles and allocates what a capture cannot.
        feed = feed.to(self._device)
        tokens = step(feed)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=self._pool):
            self._captured[rows] = _Captured(graph, feed, step(feed))
        return tokens[: len(columns)]
