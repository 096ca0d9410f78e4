"""A Numba type for one SIMD register of float32, built on LLVM's portable vector operations.

Left to itself, LLVM vectorises a loop only if it can tell that the arrays do not overlap, and it
finishes a row one number at a time. Kernels say what they mean instead:

    for k in range(0, n, LANES):
        store(y, (k,), load(y, (k,)) + a * load(x, (k,)))

`load` and `store` stop at the end of the row, so sizes need not be multiples of anything.
`load_whole` and `store_whole` save that check, for rows that are padded to whole registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils, codegen
from numba.extending import models, overload, register_model

_FEATURES = getattr(config, "CPU_FEATURES", None)  # set if Numba is told to target another CPU
LANES = (
    16 if "+avx512f" in (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8
)
VECTOR = ir.VectorType(ir.FloatType(), LANES)
FUSE = ("contract",)
_INT32 = ir.IntType(32)
# An intrinsic is called without its first argument, which type checkers cannot know.
intrinsic: Callable[..., Any] = extending.intrinsic


class _Lanes(types.Type):
    pass


Lanes = Any  # for annotations
_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def spread(b: ir.IRBuilder, value: Any) -> Any:
    """Emit a vector with a number in every lane. A vector is returned as it is."""
    if isinstance(value.type, ir.VectorType):
        return value
    first = b.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT32(0))
    return b.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))


def access(b: ir.IRBuilder, pointer: Any, room: Any, value: Any = None) -> Any:
    """Emit a load or, given a value, a store of at most `room` lanes. Other lanes load as 0."""
    pointer, result = b.bitcast(pointer, VECTOR.as_pointer()), cgutils.alloca_once(b, VECTOR)
    with b.if_else(b.icmp_signed(">=", room, room.type(LANES)), likely=True) as (whole, part):
        with whole:
            if value is None:
                b.store(b.load(pointer, align=4), result)
            else:
                b.store(value, pointer, align=4)
        with part:
            numbers = ir.VectorType(_INT32, LANES)(list(range(LANES)))
            where = (
                pointer,
                _INT32(4),
                b.icmp_signed("<", numbers, spread(b, b.trunc(room, _INT32))),
            )
            if value is None:
                b.store(_call(b, "masked.load", VECTOR, *where, VECTOR(None)), result)
            elif LANES == 16:
                _call(b, "masked.store", ir.VoidType(), value, *where)
            else:
                _store_one_by_one(b, pointer, room, value)
    return b.load(result)


def _store_one_by_one(b: ir.IRBuilder, pointer: Any, room: Any, value: Any) -> None:
    """Without AVX-512, AMD's processors take longer over a masked store than over this."""
    first, done = b.bitcast(pointer, VECTOR.element.as_pointer()), b.append_basic_block()
    for lane in range(LANES - 1):
        more = b.append_basic_block()
        b.cbranch(b.icmp_signed(">", room, room.type(lane)), more, done)
        b.position_at_end(more)
        b.store(b.extract_element(value, _INT32(lane)), b.gep(first, [_INT32(lane)]))
    b.branch(done)
    b.position_at_end(done)


def _call(b: ir.IRBuilder, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(b.module, kind, f"llvm.{name}.v{LANES}f32")
    return b.call(function, arguments, **options)


def _locate(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """Emit the address of an array's element, and the count from there to the end of its row."""
    kind, index_kinds = signature.args[:2]
    array = context.make_array(kind)(context, b, arguments[0])
    pairs = zip(cgutils.unpack_tuple(b, arguments[1]), index_kinds, strict=True)
    index = [context.cast(b, value, given, types.intp) for value, given in pairs]
    pointer = cgutils.get_item_pointer(context, b, kind, array, index)
    return pointer, b.sub(b.extract_value(array.shape, kind.ndim - 1), index[-1])


def _access_array(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
    values = (spread(b, value) for value in arguments[2:])
    return access(b, *_locate(context, b, signature, arguments), *values)


def _access_whole(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
    pointer = b.bitcast(_locate(context, b, signature, arguments)[0], VECTOR.as_pointer())
    if len(arguments) == 2:
        return b.load(pointer, align=4)
    b.store(value := spread(b, arguments[2]), pointer, align=4)
    return value


def _fits(array: Any, index: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C" and len(index) == array.ndim


def _accessors(generate: Callable[..., Any]) -> tuple[Any, Any]:
    def load(_: Any, array: Any, index: Any) -> Any:
        """The lanes of a contiguous array from a full index on."""
        return (_lanes(array, index), generate) if _fits(array, index) else None

    def store(_: Any, array: Any, index: Any, value: Any) -> Any:
        """Write lanes, or one float32 in every lane, to a contiguous array from a full index on."""
        return (_lanes(array, index, value), generate) if _fits(array, index) else None

    return intrinsic(load), intrinsic(store)


load, store = _accessors(_access_array)
load_whole, store_whole = _accessors(_access_whole)


@intrinsic
def load_spread(_: Any, array: Any, index: Any) -> Any:
    """One element of an array in every lane. The index must not be negative."""

    def generate(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        return spread(b, b.load(_locate(context, b, signature, arguments)[0]))

    return (_lanes(array, index), generate) if _fits(array, index) else None


def request(b: ir.IRBuilder, pointer: Any) -> None:
    """Emit a request to fetch a line into the cache. Any address is safe, even outside an array."""
    byte, read, keep, data = b.bitcast(pointer, cgutils.voidptr_t), _INT32(0), _INT32(3), _INT32(1)
    kind = ir.FunctionType(ir.VoidType(), [byte.type, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(b.module, kind, "llvm.prefetch.p0")
    b.call(function, [byte, read, keep, data])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Say that the lanes from a full index on will soon be needed."""

    def generate(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        request(b, _locate(context, b, signature, arguments)[0])

    return (types.void(array, index), generate) if _fits(array, index) else None


@intrinsic
def fill(_: Any, value: Any) -> Any:
    return _lanes(types.float32), lambda _, b, __, arguments: spread(b, arguments[0])


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(_: Any, b: ir.IRBuilder, __: Any, arguments: Any) -> Any:
        zero = VECTOR.element(-0.0)
        return _call(b, "vector.reduce.fadd", zero.type, zero, *arguments, fastmath=("reassoc",))

    return types.float32(value), generate


@intrinsic
def nearest_whole(_: Any, value: Any) -> Any:
    return _lanes(value), lambda _, b, __, arguments: _call(b, "rint", VECTOR, *arguments)


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """For whole exponents from -126 to 127."""

    def generate(_: Any, b: ir.IRBuilder, __: Any, arguments: Any) -> Any:
        # Adding 2 ** 23 leaves the biased exponent in the lowest bits.
        biased = b.fadd(arguments[0], spread(b, VECTOR.element(2.0**23 + 127)), flags=FUSE)
        bits = b.bitcast(biased, ir.VectorType(_INT32, LANES))
        return b.bitcast(b.shl(bits, spread(b, _INT32(23))), VECTOR)

    return _lanes(exponent), generate


def _operand(kind: Any) -> Any:
    return kind if kind == _lanes else types.float32


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if left < right else otherwise`."""

    def generate(_: Any, b: ir.IRBuilder, __: Any, arguments: Any) -> Any:
        left, right, then, otherwise = (spread(b, argument) for argument in arguments)
        return b.select(b.fcmp_ordered("<", left, right), then, otherwise)

    return _lanes(*map(_operand, (left, right, then, otherwise))), generate


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(_: Any, b: ir.IRBuilder, __: Any, arguments: Any) -> Any:
            return getattr(b, instruction)(*(spread(b, value) for value in arguments), flags=FUSE)

        return _lanes(_operand(left), _operand(right)), generate

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares the signatures
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None

    for function in operators:
        overload(function, jit_options={"forceinline": True})(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
