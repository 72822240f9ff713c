"""Compile every launch of the Triton kernels for one architecture, with no GPU. Prints the shared memory as JSON."""

import json
import sys

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import mangle_type

from verdandi_kernels import gpu
from verdandi_kernels.definitions import SILU, Draws, Paging
from verdandi_kernels.gpu import common
from verdandi_kernels.gpu.linear import TILES

shared = {}


def compile_launch(kernel, grid, *arguments, **constants):
    options = {name: constants.pop(name) for name in ("num_warps", "num_stages") if name in constants}
    given = dict(zip(kernel.arg_names, arguments, strict=False))
    constants |= {name: None for name, value in given.items() if value is None}
    signature = {name: "constexpr" if name in constants else mangle_type(given[name]) for name in kernel.arg_names}
    # As at a real launch. Without these hints loads are not pipelined, and take less shared memory.
    aligned = {(place,): [["tt.divisibility", 16]] for place, value in enumerate(arguments) if torch.is_tensor(value)}
    compiled = triton.compile(
        ASTSource(kernel, signature, constants, aligned),
        target=GPUTarget("cuda", int(sys.argv[1]), 32),
        options={**options, "enable_fp_fusion": False},
    )
    shared[f"{kernel.__name__} {arguments[0].dtype} {constants}"] = compiled.metadata.shared


def empty(*shape, dtype=torch.bfloat16):
    return torch.empty(shape, dtype=dtype, device="meta")


common.launch = compile_launch
ids, floats, logits = empty(8, dtype=torch.int64), empty(8, dtype=torch.float32), empty(8, 150_000)
for dtype in (torch.bfloat16, torch.float32):
    for tile in TILES:
        gpu.linear(empty(8, 4096, dtype=dtype), empty(4096, 4096, dtype=dtype), tile=tile)
    for dim, window, cap in ((64, 0, 0.0), (128, 0, 0.0), (256, 4096, 50.0)):
        keys, paging = empty(8, 8, dim, dtype=dtype), Paging(empty(8, 64, dtype=torch.int32), ids, ids)
        gpu.attention(
            empty(8, 32, dim, dtype=dtype),
            keys,
            keys,
            empty(2, 8, 64, dim, dtype=dtype),
            paging,
            0.1,
            window,
            cap,
        )
gpu.linear(empty(8, 4096), empty(8, 4096))
gpu.linear(empty(8, 8), empty(4096, 8), empty(4096), empty(8, 4096), tile=TILES[0])
gpu.rms_norm(empty(8, 4096), empty(4096, dtype=torch.float32), 1e-5)
gpu.rope(empty(1, 32, 8, 128), empty(1, 8, 128), empty(1, 8, 128))
gpu.gated(empty(8, 14336), empty(8, 14336), SILU)
gpu.soft_cap(logits, 30.0)
gpu.log_normalizer(logits)
gpu.top_tokens(logits, 32)
gpu.sample(logits, Draws(ids, ids, ids, floats, floats))
print(json.dumps(shared))
