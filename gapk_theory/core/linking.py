"""Let one kernel call another without paying for it twice.

Numba optimises every function and makes machine code of it, then does both again inside
each caller. Here a callee is only translated, and the outermost kernel does the rest
once. That halves the time of a first compilation.
"""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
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
        counted = context.enable_nrt and callee.target_context.enable_nrt
        if not counted and _has_arrays(context, signature.return_type):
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
