"""A few numbers that compiled code treats as one, on the processor's vector units.

`read` takes them from an array and `write` puts them back. In between they obey ``+ - *
/ **``, ``abs``, ``min``, ``max``, ``sqrt``, ``np.rint`` and ``np.floor``, with each
other and with plain numbers. So an equation is written once, for one wavenumber or many,
and its unknowns stay in registers. A count of lanes is a constant multiple of 8.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

#: Some lanes, or else one number.
Lanes: TypeAlias = Any
#: The count that suits most loops: enough work to hide the wait for each result.
WIDTH = 16
#: How many numbers the widest processors take at once.
PART = 8

VECTOR = ir.VectorType(ir.DoubleType(), PART)


class LanesType(types.Type):
    """Numba's type for ``count`` lanes."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"lanes{count}")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.ArrayType(VECTOR, kind.count // PART))


def like(value: Any, element: Any, number: Any) -> Any:
    """Return the constant ``number`` of the LLVM type ``element``, shaped as ``value``."""
    if isinstance(value.type, ir.VectorType):
        return ir.Constant(ir.VectorType(element, PART), [number] * PART)
    return ir.Constant(element, number)


def splat(builder: Any, number: Any) -> Any:
    """Have ``builder`` make an LLVM vector with ``number`` in every place."""
    empty = ir.Constant(ir.VectorType(number.type, PART), None)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(
        first, empty, ir.VectorType(ir.IntType(32), PART)(None)
    )


def parts_of(builder: Any, lanes: Any) -> list[Any]:
    """Have ``builder`` take ``lanes`` apart into LLVM vectors."""
    return cgutils.unpack_tuple(builder, lanes)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Have ``builder`` call LLVM's own function ``name``, which returns the type ``result``."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments)


def elementwise(function: Any, build: Callable[..., Any], count: int) -> None:
    """Teach a ``function`` of ``count`` arguments to take lanes among its numbers.

    ``build`` makes its LLVM code, from a builder and a vector for each argument.
    """

    def result(*given: Any) -> Any:
        wide = {kind for kind in given if isinstance(kind, LanesType)}
        plain = all(
            isinstance(k, LanesType | types.Float | types.Integer) for k in given
        )
        return wide.pop() if plain and len(wide) == 1 else None

    # Numba reads the number of arguments off the signature.
    typers: dict[int, Any] = {
        1: lambda x: result(x),
        2: lambda x, y: result(x, y),
        4: lambda x, y, u, v: result(x, y, u, v),
    }
    type_callable(function)(lambda _: typers[count])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def parts(kind: Any, value: Any) -> list[Any]:
            if isinstance(kind, LanesType):
                return parts_of(builder, value)
            number = context.cast(builder, value, kind, numba.float64)
            return [splat(builder, number)] * (signature.return_type.count // PART)

        columns = zip(*map(parts, signature.args, values), strict=True)
        return cgutils.pack_array(builder, [build(builder, *each) for each in columns])

    lower_builtin(function, LanesType, *[types.Any] * (count - 1))(lower)
    if count > 1:
        lower_builtin(function, types.Number, LanesType, *[types.Any] * (count - 2))(
            lower
        )


def _own(name: str) -> Callable[..., Any]:
    return lambda builder, x: call_llvm(builder, f"{name}.v{PART}f64", VECTOR, x)


def _choice(test: str) -> Callable[..., Any]:
    """Return `min` or `max`. As in Python, a NaN comes through only if it is first."""
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(test, y, x), y, x)


for _name in ("add", "sub", "mul", "truediv"):
    for _prefix in ("", "i"):
        _build = getattr(ir.IRBuilder, "f" + _name.removeprefix("true"))
        elementwise(getattr(operator, _prefix + _name), _build, 2)
elementwise(operator.neg, ir.IRBuilder.fneg, 1)
for _least, _most in ((min, max), (np.minimum, np.maximum)):
    elementwise(_least, _choice("<"), 2)
    elementwise(_most, _choice(">"), 2)
elementwise(abs, _own("fabs"), 1)
for _function in (math.sqrt, np.sqrt, np.rint, np.floor):
    elementwise(_function, _own(_function.__name__), 1)


@type_callable(operator.pow)
def _power_type(_context: Any) -> Any:
    def of(base: Any, power: Any) -> Any:
        whole = isinstance(base, LanesType) and isinstance(power, types.Integer)
        return base if whole else None

    return of


@lower_builtin(operator.pow, LanesType, types.Integer)
def _power(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    power = context.cast(builder, values[1], signature.args[1], numba.int32)
    name = f"powi.v{PART}f64.i32"
    parts = parts_of(builder, values[0])
    return cgutils.pack_array(
        builder, [call_llvm(builder, name, VECTOR, part, power) for part in parts]
    )


def _compiled_only(build: Callable[..., Any], count: int) -> Callable[[Any], Any]:
    """Give a function its code for lanes and for plain numbers, both from ``build``."""

    def decorate(function: Any) -> Any:
        elementwise(function, build, count)
        kinds = [numba.float64] * count

        def of(*given: Any) -> Any:
            plain = all(isinstance(kind, types.Number) for kind in given)
            return numba.float64(*kinds) if plain else None

        typer = (lambda x: of(x)) if count == 1 else lambda x, y, u, v: of(x, y, u, v)
        type_callable(function)(lambda _: typer)
        lower_builtin(function, *kinds)(lambda _, b, __, values: build(b, *values))
        return function

    return decorate


# Adding 2^52 to a small whole number leaves it in the low bits of the float.
_SHIFT = 2.0**52
_SHIFT_BITS, _ONE_BITS, _ROOT_HALF_BITS = (
    int(np.float64(x).view(np.int64)) for x in (_SHIFT, 1.0, 0.5**0.5)
)
# Numba would otherwise let LLVM reorder these sums.
_AS_WRITTEN = ["nsz"]
_WHOLE, _DOUBLE = ir.IntType(64), ir.DoubleType()


def _build_two_to(builder: Any, n: Any) -> Any:
    shifted = builder.fadd(n, like(n, _DOUBLE, _SHIFT + 1023), flags=_AS_WRITTEN)
    places = like(n, _WHOLE, 52)
    bits = builder.shl(builder.bitcast(shifted, places.type), places)
    return builder.bitcast(bits, n.type)


def _build_exponent(builder: Any, x: Any) -> Any:
    rounding = like(x, _WHOLE, _ONE_BITS - _ROOT_HALF_BITS)
    bits = builder.add(builder.bitcast(x, rounding.type), rounding)
    biased = builder.or_(
        builder.lshr(bits, like(x, _WHOLE, 52)), like(x, _WHOLE, _SHIFT_BITS)
    )
    shift = like(x, _DOUBLE, _SHIFT + 1023)
    return builder.fsub(builder.bitcast(biased, x.type), shift, flags=_AS_WRITTEN)


@_compiled_only(_build_two_to, 1)
def two_to(n: Lanes) -> Lanes:
    """Return 2^n, for a whole ``n`` from -1022 to 1023."""
    return np.exp2(n)


@_compiled_only(_build_exponent, 1)
def exponent(x: Lanes) -> Lanes:
    """Return the whole n for which 2^n is nearest in ratio to ``x`` > 0."""
    return np.rint(np.log2(x))


@_compiled_only(lambda b, x, y, u, v: b.select(b.fcmp_ordered(">", x, y), u, v), 4)
def if_above(x: Lanes, limit: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Return ``then`` where ``x`` > ``limit``, and ``otherwise`` elsewhere."""
    return np.where(x > limit, then, otherwise)
