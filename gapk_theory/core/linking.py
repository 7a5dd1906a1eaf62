"""Let one kernel call another without paying for it twice.

Numba optimises every function and makes machine code of it, then does both again inside
each caller. Here a callee is only translated, and the outermost kernel does the rest
once. That halves the time of a first compilation.
"""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from numba import TypingError, types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin


class _Translated(JITCodeLibrary):
    """A library that is only ever linked into others."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _translate(
    function: Callable[..., Any], options: Mapping[str, Any], arguments: tuple[Any, ...]
) -> Any:
    flags: Any = compiler.Flags()
    target = cpu_target.target_context
    cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
    flags.no_compile = flags.no_cpython_wrapper = True
    library = _Translated(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        cpu_target.typing_context, target, function, arguments, None, flags, {}, library
    )


def _has_arrays(context: Any, kind: Any) -> bool:
    return bool(context.data_model_manager[kind].contains_nrt_meminfo())


def _lent(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Return an argument; if it is an array, as one whose users are not counted."""
    if not isinstance(kind, types.Array):
        return value
    array = context.make_array(kind)(context, builder, value)
    array.meminfo = array.meminfo.type(None)
    return array._getvalue()


def as_callee(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """Return the Numba type through which compiled code calls ``function``.

    Args:
        function: Plain Python, which takes positional arguments only.
        options: Those of ``numba.njit``.
    """
    translated = cache(lambda arguments: _translate(function, options, arguments))

    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            if keywords:
                raise TypingError(f"{function.__name__} takes no keywords here.")
            return translated(tuple(map(types.unliteral, arguments))).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = translated(signature.args)
        counts = callee.target_context.enable_nrt
        if not _has_arrays(context, signature.return_type):
            # No array can outlive the call, and each count would be a slow, locked step.
            lend = partial(_lent, context, builder)
            values = list(map(lend, signature.args, values)) if counts else values
        elif not (counts and context.enable_nrt):
            raise TypingError(
                f"{function.__name__} returns an array, so neither it nor its caller "
                "may be inline."
            )
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, values)

    return types.Function(Call)


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the garbage collector, which would scan the compiler's objects again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
