"""Compile the inner loops with Numba, and keep the result on disk."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_RELATIVE_IMPORT = re.compile(rb"^from \.(\w+) import", re.MULTILINE)
# Sums may be reordered, so that loops vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


@cache
def _fingerprint(path: Path) -> int:
    """Hash a module with the sibling modules that it imports from."""
    source = path.read_bytes()
    value = zlib.crc32(source)
    for name in _RELATIVE_IMPORT.findall(source):
        if (sibling := path.with_name(f"{name.decode()}.py")).exists():
            value = zlib.crc32(str(_fingerprint(sibling)).encode(), value)
    return value


def kernel(function: Function) -> Function:
    """Compile ``function`` when it is first called, or load it from the cache.

    Numba would keep stale code after a change to a function or constant of another
    module, so the name under which it is cached holds a hash of those too.
    """
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename)):x}"
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a small function into each kernel that calls it."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))
