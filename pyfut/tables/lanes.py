"""Sixteen numbers that kernels treat as one: a lane for each marker of a tile, or for each draw.

Numba's automatic vectoriser cannot keep running sums in registers while it follows a list of subjects, so
the vectors are explicit. They are LLVM's portable ones, which it maps to whatever the processor has.
Arithmetic works lane by lane, and with plain numbers. A comparison gives an integer with one bit per lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
_BITS, _LONG = ir.IntType(WIDTH), ir.IntType(64)
_MASK = ir.VectorType(ir.IntType(1), WIDTH)


# Callers pass no typing context, which the decorator's own annotations do not know.
intrinsic: Callable[[Any], Any] = numba_intrinsic


Lanes = Any
"""In annotations: a value of `_LanesType`, which exists only inside kernels."""


class _LanesType(types.Type):
    def __init__(self, dtype: Any, width: int = WIDTH) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(name=f"Lanes({dtype}, {width})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _spread(context: Any, builder: Any, value: Any, given: types.Type, lanes: _LanesType) -> Any:
    """The value itself if it has lanes already, else a copy of it in each lane."""
    if isinstance(given, _LanesType):
        return value
    blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, given, lanes.dtype), cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, lanes.width)(None))


def _lanes_among(*arguments: types.Type) -> Any:
    kinds = {argument for argument in arguments if isinstance(argument, _LanesType)}
    return kinds.pop() if len(kinds) == 1 else None


def _define(operations: list[Any], on_integers: Any, on_floats: Any, compares: bool = False) -> None:
    def result_type(left: types.Type, right: types.Type) -> Any:
        lanes = _lanes_among(left, right)
        return types.int64 if compares and lanes else lanes

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _lanes_among(*signature.args)
        operands = [
            _spread(context, builder, *pair, lanes) for pair in zip(values, signature.args, strict=True)
        ]
        result = (on_floats if isinstance(lanes.dtype, types.Float) else on_integers)(builder, *operands)
        return builder.zext(builder.bitcast(result, ir.IntType(lanes.width)), _LONG) if compares else result

    for operation in operations:
        type_callable(operation)(lambda _: result_type)
        for pair in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(operation, *pair)(lower)


def _comparison(symbol: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return (
        lambda builder, left, right: builder.icmp_signed(symbol, left, right),
        lambda builder, left, right: builder.fcmp_ordered(symbol, left, right),
    )


_define([operator.add, operator.iadd], ir.IRBuilder.add, ir.IRBuilder.fadd)
_define([operator.sub, operator.isub], ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define([operator.mul], ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define([operator.truediv], None, ir.IRBuilder.fdiv)
_define([operator.and_], ir.IRBuilder.and_, None)
_define([operator.lshift], ir.IRBuilder.shl, None)
_define([operator.rshift], ir.IRBuilder.ashr, None)
_define([operator.eq], *_comparison("=="), compares=True)
_define([operator.gt], *_comparison(">"), compares=True)
_define([operator.ge], *_comparison(">="), compares=True)


def _address(
    context: Any, builder: Any, array: types.Array, value: Any, offset: Any = None, width: int = WIDTH
) -> Any:
    data = context.make_array(array)(context, builder, value).data
    data = data if offset is None else builder.gep(data, [offset], inbounds=True)
    return builder.bitcast(data, context.get_value_type(_LanesType(array.dtype, width)).as_pointer())


@intrinsic
def load(_: Any, row: Any) -> Any:
    """The lanes held in a contiguous row of sixteen numbers, or one number in every lane."""
    lanes = _LanesType(getattr(row, "dtype", row))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(row, types.Number):
            return _spread(context, builder, values[0], row, lanes)
        return builder.load(_address(context, builder, row, values[0]), align=1)

    return lanes(row), lower


@intrinsic
def load_at(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """A constant `count` of lanes, which start so many numbers into a contiguous array."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _address(context, builder, array, values[0], values[1], count.literal_value), align=1
        )

    return _LanesType(array.dtype, count.literal_value)(array, types.int64, count), lower


@intrinsic
def store_at(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(
            values[2], _address(context, builder, array, values[0], values[1], lanes.width), align=1
        )

    return types.void(array, types.int64, _LanesType(array.dtype, lanes.width)), lower


@intrinsic
def store(_: Any, row: Any, lanes: Any) -> Any:
    """Write lanes, or one number sixteen times, to a contiguous row."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        spread = _spread(context, builder, values[1], lanes, _LanesType(row.dtype))
        builder.store(spread, _address(context, builder, row, values[0]), align=1)

    return types.void(row, lanes), lower


@intrinsic
def zeros(_: Any, dtype: Any) -> Any:
    lanes = _LanesType(dtype.dtype)
    return lanes(dtype), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@intrinsic
def where(_: Any, bits: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes whose bit is set, else `otherwise`; one of the two may be a plain number."""
    lanes = _lanes_among(chosen, otherwise)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.bitcast(context.cast(builder, values[0], bits, types.uint16), _MASK)
        options = zip(values[1:], (chosen, otherwise), strict=True)
        return builder.select(mask, *(_spread(context, builder, *option, lanes) for option in options))

    return lanes(bits, chosen, otherwise), lower


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger in each lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        other = _spread(context, builder, values[1], right, left)
        compare = builder.fcmp_ordered if isinstance(left.dtype, types.Float) else builder.icmp_signed
        return builder.select(compare(">", values[0], other), values[0], other)

    return left(left, right), lower


def _byte_masks(module: Any, element: Any) -> Any:
    """A constant table of eight lanes for each byte, all ones where its bit is set."""
    name, eight = f"pyfut.masks.{element.width}", ir.VectorType(element, 8)
    if name not in module.globals:
        rows = [ir.Constant(eight, [-(byte >> lane & 1) for lane in range(8)]) for byte in range(256)]
        table = cgutils.add_global_variable(module, ir.ArrayType(eight, len(rows)), name)
        table.initializer = ir.Constant(table.value_type, rows)
        table.linkage, table.global_constant, table.align = "linkonce_odr", True, 64
    return module.globals[name]


@intrinsic
def masked(_: Any, bits: Any, lanes: Any) -> Any:
    """`where(bits, lanes, 0)` for integers in a hot loop. Without AVX-512, the masks are looked up."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, vector = context.cast(builder, values[0], bits, types.uint64), values[1].type
        if "+avx512f" in context.codegen().magic_tuple()[2]:
            return builder.select(builder.bitcast(builder.trunc(word, _BITS), _MASK), values[1], vector(None))
        table, number = _byte_masks(builder.module, vector.element), word.type
        places = (builder.and_(builder.lshr(word, number(shift)), number(255)) for shift in (0, 8))
        low, high = (builder.load(builder.gep(table, [number(0), place]), align=32) for place in places)
        both = builder.shuffle_vector(low, high, ir.VectorType(cgutils.int32_t, WIDTH)(list(range(WIDTH))))
        return builder.and_(values[1], both)

    return lanes(bits, lanes), lower


@intrinsic
def halves(_: Any, lanes: Any) -> Any:
    """The low and the high 32 bits of each 64-bit lane, on a little-endian processor."""
    result = types.UniTuple(_LanesType(types.int32), 2)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = builder.bitcast(values[0], ir.VectorType(cgutils.int32_t, 2 * WIDTH))
        picks = (
            ir.Constant(ir.VectorType(cgutils.int32_t, WIDTH), [*range(half, 2 * WIDTH, 2)])
            for half in (0, 1)
        )
        return context.make_tuple(
            builder, result, [builder.shuffle_vector(words, words, pick) for pick in picks]
        )

    return result(lanes), lower


@intrinsic
def converted(_: Any, lanes: Any, dtype: Any) -> Any:
    """Signed integers of another size. Those that do not fit become the nearest that does."""
    result = _LanesType(dtype.dtype, lanes.width)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, vector = values[0], context.get_value_type(result)
        if result.dtype.bitwidth >= lanes.dtype.bitwidth:
            return builder.sext(value, vector)
        for symbol, edge in (("<", result.dtype.maxval), (">", result.dtype.minval)):
            edges = value.type([edge] * lanes.width)
            value = builder.select(builder.icmp_signed(symbol, value, edges), value, edges)
        return builder.trunc(value, vector)

    return result(lanes, dtype), lower


@intrinsic
def to_float(_: Any, lanes: Any) -> Any:
    """Integer lanes in single precision."""
    result = _LanesType(types.float32)
    return result(lanes), lambda context, builder, _, values: builder.sitofp(
        values[0], context.get_value_type(result)
    )


def _llvm_function(name: str, reduces: bool = False) -> Any:
    def typer(_: Any, lanes: Any) -> Any:
        result = lanes.dtype if reduces else lanes

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            prototype = ir.FunctionType(context.get_value_type(result), [values[0].type])
            function = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}.v{WIDTH}f32")
            return builder.call(function, values, fastmath=("nnan",))

        return result(lanes), lower

    return intrinsic(typer)


square_root = _llvm_function("sqrt")
magnitude = _llvm_function("fabs")
largest = _llvm_function("vector.reduce.fmax", reduces=True)
