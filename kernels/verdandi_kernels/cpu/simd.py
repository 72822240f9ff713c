"""Explicit vectors for numba, so that the order of each sum is written here and not left to the compiler.

Arrays are contiguous and indexed flat. bfloat16 travels as uint16.
"""

from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_FEATURES = llvmlite.binding.get_host_cpu_features()
NATIVE_BFLOAT16 = bool(_FEATURES.get("avx512bf16"))
# Two registers wide, which keeps both multiply-add units busy.
LANES = 32 if _FEATURES.get("avx512f") else 16

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT, LANES)


class _Vector(types.Type):  # type: ignore[misc]
    pass


vector = _Vector("verdandi_vector")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _lowered(signature: Any, emit: Callable[..., Any]) -> Any:
    """An intrinsic's answer. `emit` takes the builder and the arguments, arrays as data pointers."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        plain = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *plain)
        return context.get_dummy_value() if signature.return_type == types.none else result

    return signature, generate


def _pointer(builder: Any, data: Any, index: Any, pointee: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(builder: Any, data: Any, at: Any) -> Any:
        if array.dtype == types.float32:
            return builder.load(_pointer(builder, data, at, _FLOATS), align=4)
        halves = builder.load(_pointer(builder, data, at, ir.VectorType(ir.IntType(16), LANES)), align=2)
        return builder.bitcast(builder.shl(builder.zext(halves, _INTS), _INTS([16] * LANES)), _FLOATS)

    return _lowered(vector(array, types.intp), emit)


@intrinsic
def load_weights(_: Any, array: Any, index: Any) -> Any:
    """LANES weights: float32, or int32 words that each hold lane i low and lane i + LANES/2 high."""

    def emit(builder: Any, data: Any, at: Any) -> Any:
        if array.dtype == types.float32:
            return builder.load(_pointer(builder, data, at, _FLOATS), align=4)
        half = ir.VectorType(_INT, LANES // 2)
        words = builder.load(_pointer(builder, data, at, half), align=4)
        low = builder.shl(words, half([16] * half.count))
        high = builder.and_(words, half([-0x10000] * half.count))
        return builder.bitcast(_shuffle(builder, low, high, range(LANES)), _FLOATS)

    return _lowered(vector(array, types.intp), emit)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(builder: Any, data: Any, at: Any, lanes: Any) -> None:
        builder.store(lanes, _pointer(builder, data, at, _FLOATS), align=4)

    return _lowered(types.none(array, types.intp, vector), emit)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start reading a cache line. An index past the end is harmless."""

    def emit(builder: Any, data: Any, at: Any) -> None:
        address = _pointer(builder, data, at, ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(2), _INT(1))

    return _lowered(types.none(array, types.intp), emit)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    def emit(builder: Any, scalar: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), scalar, _INT(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _lowered(vector(types.float32), emit)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once, of three vectors or three float32."""
    kind, name = (vector, f"llvm.fma.v{LANES}f32") if a == vector else (types.float32, "llvm.fma.f32")
    return _lowered(kind(kind, kind, kind), lambda builder, *abc: _call(builder, name, abc[0].type, *abc))


@intrinsic
def lane_sum(_: Any, value: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        while (half := lanes.type.count // 2) > 0:
            parts = [_shuffle(builder, lanes, lanes, range(start, start + half)) for start in (0, half)]
            lanes = builder.fadd(*parts)
        return builder.extract_element(lanes, _INT(0))

    return _lowered(types.float32(vector), emit)
