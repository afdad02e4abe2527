"""The compiled library, with the types of `kernel.h`."""

import ctypes
import os
from array import array
from collections.abc import Callable
from ctypes import c_bool, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from typing import Any

_PATH = os.path.join(os.path.dirname(__file__), "compiled.so")
# A short call keeps the interpreter's lock, since to get it back may take longer than the call.
_LONG, _SHORT = ctypes.CDLL(_PATH), ctypes.PyDLL(_PATH)
_View = c_void_p * 16


def address(memory: Any) -> int:
    """Of its first byte. ctypes gives that only for memory that may be written to."""
    view = _View()
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(memory), view, 0)
    start = view[0]
    ctypes.pythonapi.PyBuffer_Release(view)
    return start or 0


class _Pointer:
    """The type of a parameter that takes bytes, an array, a view of either, or a structure."""

    @staticmethod
    def from_param(value: Any) -> object:
        if isinstance(value, bytes):
            return value
        if isinstance(value, ctypes.Structure):
            return ctypes.byref(value)
        return c_void_p(value.buffer_info()[0] if isinstance(value, array) else address(value))


_release = _SHORT.free_buffer


class KernelBuffer(ctypes.Structure):
    """Bytes that the kernel adds to."""

    _fields_ = (("data", c_void_p), ("size", c_size_t), ("room", c_size_t))

    def take(self) -> bytes:
        """Empties it."""
        size, self.size = self.size, 0
        return ctypes.string_at(self.data, size) if size else b""

    def take_numbers(self) -> "array[int]":
        return array("I", self.take())

    def __del__(self, release: Any = _release, reference: Any = ctypes.byref) -> None:
        if self.data:
            release(reference(self))


_PARAMETERS: dict[str, Any] = {
    "*": _Pointer,
    # These two spare a call into Python: bytes or an address, and a buffer.
    "v": c_void_p,
    "B": ctypes.POINTER(KernelBuffer),
    "i": c_int,
    "u": c_uint32,
    "z": c_size_t,
    "U": c_uint64,
}


def _require_memory(fits: Any, *_: object) -> Any:
    if not fits:
        raise MemoryError
    return fits


@cache
def function(name: str, parameters: str, result: Any = None, *, is_short: bool = False) -> Callable[..., Any]:
    """A letter stands for each parameter's type, as in `_PARAMETERS`.

    A result of `FITS` becomes a `MemoryError` if it is false.
    """
    found = (_SHORT if is_short else _LONG)[name]
    found.argtypes, found.restype = [_PARAMETERS[letter] for letter in parameters], result
    if result in (FITS, NEW):
        found.errcheck = _require_memory
    return found


FITS, NEW, COUNT, STAMP, FLAG = c_bool, c_void_p, c_uint32, c_int64, ctypes.c_uint8
