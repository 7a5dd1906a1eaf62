"""Compile the inner loops with Numba, and keep the result on disk."""

import hashlib
import logging
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.typing.templates import infer_global

from .linking import as_callee, without_collection

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = next(p for p in Path(__file__).parents if p.name == "gapk_theory")
_IMPORT = re.compile(
    r"^ *(?:from (?P<source>[.\w]+) import (?P<names>\([^)]*\)|.*)|import (?P<plain>[.\w]+))",
    re.MULTILINE,
)
# Sums may be reordered, so that loops vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}
_INLINE = {"forceinline": True, "_nrt": False}


@cache
def _read_module(path: Path) -> tuple[bytes, list[Path]]:
    """Return a file's hash, and the files of ours that it imports."""
    text, imported = path.read_text("utf-8"), []
    for match in _IMPORT.finditer(text):
        source = match["source"] or match["plain"]
        parts = source.lstrip(".").split(".")
        if dots := len(source) - len(source.lstrip(".")):
            place = path.parents[dots - 1].joinpath(*parts)
        elif parts[0] == _PACKAGE.name:
            place = _PACKAGE.joinpath(*parts[1:])
        else:
            continue
        # What is imported from a package may be one of its modules.
        names = re.findall(r"\w+", match["names"] or "") if place.is_dir() else []
        for module in (place, *(place / name for name in names)):
            files = (module.with_suffix(".py"), module / "__init__.py")
            imported += [file for file in files if file.is_file()]
    return hashlib.sha256(text.encode()).digest(), imported


@cache
def _fingerprint(path: str) -> str:
    """Hash a module with every module of ours that it imports, however indirectly."""
    hashes: dict[Path, bytes] = {}
    waiting = [Path(path)]
    while waiting:
        if (file := waiting.pop()) not in hashes:
            hashes[file], imported = _read_module(file)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(hashes.values()))).hexdigest()[:12]


@cache
def _announce() -> None:
    logging.getLogger(_PACKAGE.name).warning(
        "Compiling gapk_theory's formulas for this machine. Each kind of result "
        "takes some seconds the first time, and is then kept for later runs."
    )


class _ForgivingCache(FunctionCache):
    """Numba's cache, but a damaged file or a full disk only costs a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba's own method would first import its whole compiler, and SciPy's BLAS.
            rtsys.initialize(target_context)
            stored = self._load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError, ValueError, RuntimeError):
            stored = None
            # An empty index lets the next save replace what is damaged.
            with suppress(OSError):
                self.flush()
        if stored is None:
            _announce()
        return stored

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(sig, data)


class _Compiled(CPUDispatcher):
    """A function that Python calls as Numba's own, and compiled code through `as_callee`.

    Numba would keep stale code after a change to a function or constant of another
    module, so the name under which it is cached holds a hash of those too.
    """

    _cache: Any

    def __init__(self, function: Callable[..., Any], **as_inner: bool) -> None:
        function.__qualname__ += f"_{_fingerprint(function.__code__.co_filename)}"
        # Numba's own key would not tell code that checks its bounds from code that does not.
        function.__qualname__ += "_checked" if numba.config.BOUNDSCHECK else ""  # type: ignore[attr-defined]
        options = {"nopython": True, "nogil": True, **_OPTIONS}
        super().__init__(function, {}, options)
        self._as_inner = as_inner

    @cached_property
    def _numba_type_(self) -> Any:
        return as_callee(self.py_func, _OPTIONS | self._as_inner)

    def compile(self, sig: Any) -> Any:
        if not isinstance(self._cache, _ForgivingCache):
            # With no writable folder Numba raises this, and each process compiles afresh.
            with suppress(RuntimeError):
                self._cache = _ForgivingCache(self.py_func)
        with without_collection():
            return super().compile(sig)


def kernel(function: Function) -> Function:
    """Compile a function when it is first called, or load it from the cache.

    Args:
        function: Code in the part of Python and NumPy that Numba compiles.
    """
    return cast(Function, _Compiled(function, forceinline=False, _nrt=True))


def formula(function: Function) -> Function:
    """Leave a function as it is for Python, and let kernels call it as they do `inline`.

    Args:
        function: NumPy arithmetic, for numbers, arrays and lanes alike. A kernel must give
            it every argument.
    """
    infer_global(function, as_callee(function, _OPTIONS | _INLINE))
    return function


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it.

    It may neither make an array nor return one, and so keeps no count of their users.

    Args:
        function: As for `kernel`. Its ``py_func`` is the plain Python function.
    """
    return cast(Function, _Compiled(function, **_INLINE))
