import random
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from engines import engine_logprobs, mixed_requests, plain_logprobs, results, start
from torch.utils._python_dispatch import TorchDispatchMode

from verdandi_battery.engine import graphs
from verdandi_battery.engine.hardware import Hardware
from verdandi_battery.engine.requests import Generate
from verdandi_battery.engine.runner import Runner
from verdandi_battery.errors import NonFiniteError, VerdandiError
from verdandi_battery.records import Decoding


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("seed", range(3))
def test_bytes_depend_on_nothing_but_the_request(seed, dtype, monkeypatch):
    started, requests = start(tiny.model(), dtype=dtype), mixed_requests(30, seed)
    engine = started.engine
    assert started.why_plain == ""
    alone = [results(engine, [request])[0] for request in requests]
    assert len(set(alone)) > 25
    for max_batch in (None, 2, 7):
        assert results(engine, requests, max_batch) == alone
    order = random.Random(seed).sample(range(30), 30)
    assert results(engine, [requests[place] for place in order]) == [alone[place] for place in order]
    engine.hardware = replace(engine.hardware, step_tokens=11)
    monkeypatch.setattr(Hardware, "cache_bytes", lambda _: 9 * engine.page_bytes)
    assert results(engine, requests) == alone


def test_the_whole_engine_runs_on_the_triton_kernels_and_keeps_the_invariant():
    gpu = pytest.importorskip("verdandi_kernels.gpu")
    model, tokens = tiny.model("mistral", sliding_window=5, num_hidden_layers=1), list(range(3, 12))
    expected = plain_logprobs(model, tokens)
    started, requests = start(model, device="auto", kernels=gpu), mixed_requests(3, longest=6)
    assert started.why_plain == ""
    np.testing.assert_allclose(engine_logprobs(started.engine, tokens), expected, atol=2e-4)
    assert results(started.engine, requests) == results(started.engine, requests[::-1], max_batch=1)[::-1]


class Recording(TorchDispatchMode):
    """Stands in for a CUDA graph: replays the captured operations on the captured tensors, running no Python."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, _, arguments=(), keywords=None):
        assert operation is not torch.ops.aten._local_scalar_dense.default, "a capture cannot read from the device"
        result = operation(*arguments, **keywords or {})
        if torch.is_tensor(result):
            self.record(lambda: operation(*arguments, **keywords or {}), result)
        return result

    def record(self, call, result):
        self.operations.append((call, result))

    def replay(self):
        for call, result in self.operations:
            if (fresh := call()).data_ptr() != result.data_ptr():
                result.copy_(fresh)


def test_graph_replay_changes_no_byte(monkeypatch):
    engine, requests = start(tiny.model(), device="auto").engine, mixed_requests(60)
    captured = []
    if not torch.cuda.is_available():
        engine = start(tiny.model(), kernels=_launching(captured)).engine
        monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
        monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: captured.append(Recording()) or captured[-1])
        monkeypatch.setattr(torch.cuda, "graph", lambda graph, pool: graph)
    monkeypatch.setattr(graphs, "ROW_STEP", 16)
    engine.hardware = replace(engine.hardware, graphs=False)
    eager = results(engine, requests)
    engine.hardware = replace(engine.hardware, graphs=True)
    assert results(engine, requests) == eager
    assert torch.cuda.is_available() or len(captured) > 1


def _launching(captured):
    """The CPU kernels, each recorded as one launch while a capture is open."""
    from types import SimpleNamespace

    from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode

    from verdandi_kernels import cpu

    def launched(kernel):
        def call(*arguments):
            recording = _get_current_dispatch_mode()
            with _disable_current_modes():
                result = kernel(*arguments)
            if recording:
                recording.record(lambda: kernel(*arguments), result)
            return result

        return call

    return SimpleNamespace(**{name: launched(getattr(cpu, name)) for name in cpu.__all__})


def test_running_out_of_memory_shrinks_the_batch_and_changes_no_byte(monkeypatch):
    engine, requests = start(tiny.model()).engine, mixed_requests(30)
    expected, forward, steps = results(engine, requests), Runner._forward, []

    def cramped(runner, feed, keep):
        steps.append(runner._slots)
        if len(steps) > 12 and runner._slots > 300:
            raise torch.OutOfMemoryError
        return forward(runner, feed, keep)

    monkeypatch.setattr(Runner, "_forward", cramped)
    assert results(engine, requests) == expected
    assert steps[0] > 300 >= steps[-1]


def test_with_no_memory_at_all_the_need_is_named(monkeypatch):
    engine = start(tiny.model()).engine
    monkeypatch.setattr(Runner, "_forward", lambda *_: (_ for _ in ()).throw(torch.OutOfMemoryError()))
    with pytest.raises(VerdandiError, match=r"needs about \d\.\d GiB"):
        results(engine, mixed_requests(3))


def test_progress_adds_up_to_the_budgets():
    requests, spent = mixed_requests(20), []
    list(start(tiny.model(), step_tokens=13).engine.run(requests, advance=spent.append))
    assert sum(spent) == sum(request.budget for request in requests)


@pytest.mark.parametrize("plain", [False, True])
def test_logits_that_turn_infinite_stop_the_run(plain):
    model = tiny.model()
    engine = start(model, plain).engine
    model.model.embed_tokens.weight[200] = torch.inf
    with pytest.raises(NonFiniteError):
        results(engine, [Generate((3, 200), Decoding(4))])
