"""Move `Lanes` between compiled code and the rows of contiguous arrays.

An ``index`` is a number, or a tuple with one for each axis, and is never negative. The
lanes run along the last axis. ``NUMBA_BOUNDSCHECK=1`` checks these functions too.
"""

from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from .lanes import PART, VECTOR, LanesType, call_llvm, parts_of, splat

# Compiled code calls such a function without its first argument, which mypy cannot know.
intrinsic: Any = extending.intrinsic
_INDEX, _SMALL = ir.IntType(64), ir.IntType(32)


class _Place:
    """The LLVM values for the element of an array at an index."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any) -> None:
        self._context, self._builder = context, builder
        array, index = kinds[:2]
        view = context.make_array(array)(context, builder, values[0])
        many = isinstance(index, types.BaseTuple)
        given = cgutils.unpack_tuple(builder, values[1]) if many else [values[1]]
        self._indices = [
            context.cast(builder, value, kind, numba.intp)
            for kind, value in zip(index if many else [index], given, strict=True)
        ]
        self._shape = cgutils.unpack_tuple(builder, view.shape)
        self.pointer = cgutils.get_item_pointer(
            context, builder, array, view, self._indices
        )
        self.vector = ir.VectorType(context.get_data_type(array.dtype), PART)
        #: How many numbers the last axis has from here on.
        self.room = builder.sub(self._shape[-1], self._indices[-1])

    def check(self, reach: Any) -> None:
        """If asked to, raise IndexError unless the element ``reach`` further on exists."""
        if numba.config.BOUNDSCHECK:  # type: ignore[attr-defined]
            last = self._builder.add(self._indices[-1], reach)
            sizes = [*self._shape, self._shape[-1]]
            for index, size in zip([*self._indices, last], sizes, strict=True):
                cgutils.do_boundscheck(self._context, self._builder, index, size)

    def part(self, number: int) -> Any:
        """Return a pointer to this vector's worth of the row."""
        start = self._builder.gep(self.pointer, [_INDEX(PART * number)])
        return self._builder.bitcast(start, self.vector.as_pointer())

    def load(self, count: int) -> Any:
        """Return ``count`` lanes, in double precision."""
        builder = self._builder
        parts = [builder.load(self.part(i), align=4) for i in range(count // PART)]
        if self.vector != VECTOR:
            parts = [builder.fpext(part, VECTOR) for part in parts]
        return cgutils.pack_array(builder, parts)

    def store(self, lanes: Any) -> None:
        """Store all of ``lanes``."""
        for i, part in enumerate(parts_of(self._builder, lanes)):
            self._builder.store(part, self.part(i), align=8)


def _is_row(array: Any, index: Any) -> bool:
    axes = len(index) if isinstance(index, types.BaseTuple) else 1
    return isinstance(array, types.Array) and (array.layout, array.ndim) == ("C", axes)


def _lanes(count: Any) -> LanesType | None:
    known = isinstance(count, types.IntegerLiteral) and count.literal_value % PART == 0
    return LanesType(count.literal_value) if known else None


def _on_stack(builder: Any, lanes: Any) -> Any:
    """Return a pointer to the first number of a copy of ``lanes``."""
    buffer = cgutils.alloca_once(builder, lanes.type)
    builder.store(lanes, buffer)
    return builder.bitcast(buffer, ir.DoubleType().as_pointer())


@intrinsic(prefer_literal=True)
def read(_context: Any, array: Any, index: Any, count: Any) -> Any:
    """Return ``count`` lanes of ``array``, from ``index`` on."""
    if not (_is_row(array, index) and (kind := _lanes(count))):
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _Place(context, builder, signature.args, values)
        place.check(_INDEX(kind.count - 1))
        return place.load(kind.count)

    return kind(array, index, count), build


@intrinsic
def write(_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Put ``lanes`` into ``array``, from ``index`` on."""
    if not (_is_row(array, index) and isinstance(lanes, LanesType)):
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = _Place(context, builder, signature.args, values)
        place.check(_INDEX(lanes.count - 1))
        place.store(values[2])

    return numba.none(array, index, lanes), build


@intrinsic(prefer_literal=True)
def read_some(_context: Any, array: Any, index: Any, count: Any) -> Any:
    """Do as `read` with ``array``, ``index`` and ``count``, but stop at the row's end.

    Lanes past it repeat the last number.
    """
    if not (_is_row(array, index) and (kind := _lanes(count))):
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _Place(context, builder, signature.args, values)
        place.check(_INDEX(0))
        last = builder.sub(place.room, _INDEX(1))
        fill = splat(builder, builder.load(builder.gep(place.pointer, [last])))
        name = f"masked.load.v{PART}f64.p0"
        return _whole_or_masked(
            builder,
            place,
            kind.count,
            lambda: place.load(kind.count),
            lambda i, mask: call_llvm(
                builder, name, VECTOR, place.part(i), _SMALL(8), mask, fill
            ),
        )

    return kind(array, index, count), build


@intrinsic
def write_some(_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Do as `write` with ``array``, ``index`` and ``lanes``, but stop at the row's end."""
    if not (_is_row(array, index) and isinstance(lanes, LanesType)):
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = _Place(context, builder, signature.args, values)
        place.check(_INDEX(0))
        parts, name = parts_of(builder, values[2]), f"masked.store.v{PART}f64.p0"
        _whole_or_masked(
            builder,
            place,
            lanes.count,
            lambda: place.store(values[2]),
            lambda i, mask: call_llvm(
                builder, name, ir.VoidType(), parts[i], place.part(i), _SMALL(8), mask
            ),
        )

    return numba.none(array, index, lanes), build


def _whole_or_masked(
    builder: Any, place: _Place, count: int, whole: Any, masked: Any
) -> Any:
    """Build ``whole`` if the row has room, and else ``masked``, which may be slow."""
    fits = builder.icmp_signed(">=", place.room, _INDEX(count))
    with builder.if_else(fits, likely=True) as (then, otherwise):
        with then:
            usual, usual_block = whole(), builder.block
        with otherwise:
            room, parts = splat(builder, place.room), []
            for i in range(count // PART):
                numbers = room.type(list(range(PART * i, PART * (i + 1))))
                parts.append(masked(i, builder.icmp_signed("<", numbers, room)))
            rare = usual and cgutils.pack_array(builder, parts)
            rare_block = builder.block
    if usual is None:
        return None
    result = builder.phi(usual.type)
    result.add_incoming(usual, usual_block)
    result.add_incoming(rare, rare_block)
    return result


@intrinsic(prefer_literal=True)
def repeat(_context: Any, number: Any, count: Any) -> Any:
    """Return ``count`` lanes that all hold ``number``."""
    if not (kind := _lanes(count)):
        return None

    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        parts = [splat(builder, values[0])] * (kind.count // PART)
        return cgutils.pack_array(builder, parts)

    return kind(numba.float64, count), build


@intrinsic
def lane(_context: Any, lanes: Any, number: Any) -> Any:
    """Return one of ``lanes``, by its ``number``."""

    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(builder.gep(_on_stack(builder, values[0]), [values[1]]))

    return numba.float64(lanes, numba.intp), build


@intrinsic
def total(_context: Any, lanes: Any) -> Any:
    """Return the sum of ``lanes``."""

    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        result, *others = parts_of(builder, values[0])
        for part in others:
            result = builder.fadd(result, part)
        name, zero = f"vector.reduce.fadd.v{PART}f64", ir.DoubleType()(-0.0)
        return call_llvm(builder, name, zero.type, zero, result)

    return numba.float64(lanes), build


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(
        first, second, ir.VectorType(_SMALL, len(order))(order)
    )


@intrinsic
def four_at(_context: Any, array: Any, index: Any, places: Any) -> Any:
    """Return the four numbers of a row of ``array`` that begin at each of ``places``.

    ``places``, lanes or one float, are counted from ``index``, and rounded down. They
    must be in the row: NaN is not. The result is a tuple of four like ``places``.
    """
    if not _is_row(array, index):
        return None
    four = ir.VectorType(ir.DoubleType(), 4)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _Place(context, builder, signature.args, values)

        def load(offset: Any) -> Any:
            offset = builder.zext(offset, _INDEX)
            place.check(builder.add(offset, _INDEX(3)))
            start = builder.gep(place.pointer, [offset])
            return builder.load(builder.bitcast(start, four.as_pointer()), align=8)

        def transposed(part: Any) -> list[Any]:
            offsets = builder.fptosi(part, ir.VectorType(_SMALL, PART))
            rows = [
                load(builder.extract_element(offsets, _SMALL(i))) for i in range(PART)
            ]
            a, b, c, d = (
                _shuffled(builder, rows[i], rows[i + 4], list(range(8)))
                for i in range(4)
            )
            even, odd = [0, 8, 2, 10, 4, 12, 6, 14], [1, 9, 3, 11, 5, 13, 7, 15]
            low, high = [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]
            pairs = [
                (_shuffled(builder, a, b, order), _shuffled(builder, c, d, order))
                for order in (even, odd)
            ]
            return [_shuffled(builder, *p, half) for half in (low, high) for p in pairs]

        if isinstance(places, LanesType):
            columns = zip(*map(transposed, parts_of(builder, values[2])), strict=True)
            found = [cgutils.pack_array(builder, column) for column in columns]
        else:
            row = load(builder.fptosi(values[2], _SMALL))
            found = [builder.extract_element(row, _SMALL(i)) for i in range(4)]
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(places, 4)(array, index, places), build
