"""Reading a pickle as data. Nothing that it names is imported or called.

The standard unpickler trusts the sizes in a file, and NumPy trusts the state that it is handed.
So this walks the opcodes that plain containers and arrays need, and builds the arrays itself.
"""

import math
import pickletools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

_NUMPY = ("numpy", "numpy.core.multiarray", "numpy._core.multiarray")
_NUMERIC = ("numpy.core.numeric", "numpy._core.numeric")
_ALLOWED = {
    *(
        (module, name)
        for module in _NUMPY
        for name in ("ndarray", "dtype", "_reconstruct", "scalar")
    ),
    *((module, "_frombuffer") for module in _NUMERIC),
    *(("collections", "OrderedDict"), ("_codecs", "encode")),
    *((module, "bytes") for module in ("builtins", "__builtin__")),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERAL = re.compile(r"(SHORT_)?(BIN)?(INT|LONG|FLOAT|UNICODE|BYTES|BYTEARRAY)\d?")
_TYPE_CODE = re.compile(r"[fiu][1248]|[US]\d{1,6}|O[48]?")


class ForbiddenPickleError(Exception):
    """The pickle asks for more than data. The argument is what it names."""


@dataclass(frozen=True)
class _Name:
    name: str


class _Pending:
    """A dtype or an array, which a pickle first makes and later fills in."""

    def __init__(self, value: Any = None) -> None:
        self.value = value


def resolved(value: Any) -> Any:
    """The array that a value inside an unpickled container stands for, or the value itself."""
    return value.value if isinstance(value, _Pending) else value


def unpickle(stream: Any) -> Any:
    """`stream` must not allocate more than it holds when asked to read much, as a memory map."""
    machine = _Machine()
    for opcode, argument, _ in pickletools.genops(stream):
        machine.run(opcode.name, argument)
    return resolved(machine.stack.pop())


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def run(self, opcode: str, argument: Any) -> None:  # noqa: C901
        stack = self.stack
        match opcode:
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT" | "PUT":
                self._memo[len(self._memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET" | "GET":
                stack.append(self._memo[argument])
            case "MARK":
                self._marks.append(len(stack))
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(self._pop(int(opcode[-1]))))
            case "TUPLE":
                stack.append(tuple(self._pop()))
            case "EMPTY_LIST" | "LIST":
                stack.append(self._pop() if opcode == "LIST" else [])
            case "EMPTY_DICT" | "DICT":
                stack.append(dict(_pairs(self._pop() if opcode == "DICT" else [])))
            case "APPEND" | "APPENDS":
                items = self._pop(1 if opcode == "APPEND" else None)
                list.extend(stack[-1], items)
            case "SETITEM" | "SETITEMS":
                items = self._pop(2 if opcode == "SETITEM" else None)
                dict.update(stack[-1], _pairs(items))
            case "GLOBAL" | "INST" | "STACK_GLOBAL":
                stack.append(_name(*(self._pop(2) if argument is None else argument.split(" ", 1))))
            case "REDUCE":
                stack.append(_call(*self._pop(2)))
            case "BUILD":
                _fill(stack[-2], stack.pop())
            case "STRING" | "BINSTRING" | "SHORT_BINSTRING":  # Python 2's bytes
                stack.append(argument.encode("latin-1"))
            case _ if opcode in _CONSTANTS or _LITERAL.fullmatch(opcode):
                stack.append(_CONSTANTS.get(opcode, argument))
            case _ if opcode not in ("PROTO", "FRAME", "STOP"):
                raise ForbiddenPickleError(f"the instruction {opcode}")

    def _pop(self, count: int | None = None) -> list[Any]:
        """The top `count` values, or those since the last mark."""
        start = self._marks.pop() if count is None else len(self.stack) - count
        if start < 0:
            raise ValueError("a value is missing")
        values = self.stack[start:]
        del self.stack[start:]
        return values


def _pairs(items: list[Any]) -> list[tuple[Any, Any]]:
    # Checked before hashing, which a deeply nested key would not survive.
    if not all(isinstance(key, str | bytes | int) for key in items[::2]):
        raise ForbiddenPickleError("a key that is not text")
    return list(zip(items[::2], items[1::2], strict=True))


def _name(module: Any, name: Any) -> _Name:
    if not (isinstance(module, str) and isinstance(name, str)):
        raise ValueError("a name is not text")
    if (module, name) not in _ALLOWED:
        raise ForbiddenPickleError(f"{module}.{name}"[:200])
    return _Name(name)


def _text(value: Any) -> str:
    return value.decode("ascii") if isinstance(value, bytes) else str.__str__(value)


def _call(function: Any, arguments: Any) -> Any:
    match function.name, *tuple.__iter__(arguments):
        case ("OrderedDict",):
            return {}
        case ("bytes",):
            return b""
        case "encode", str(text), "latin1":
            return text.encode("latin-1")
        case "_reconstruct", *_:
            return _Pending()
        case "dtype", code, *_:
            if not _TYPE_CODE.fullmatch(code := _text(code)):
                raise ForbiddenPickleError(f"the array type {code[:20]}")
            return _Pending(np.dtype("O" if code[0] == "O" else code))
        case "scalar", dtype, data:
            return _array(data, dtype, (1,), "C")[0].item()
        case "_frombuffer", data, dtype, shape, order, *_:
            return _Pending(_array(data, dtype, shape, "F" if order == "F" else "C"))
    raise ForbiddenPickleError(f"a call of {function.name}")


def _fill(target: Any, state: Any) -> None:
    if not isinstance(target, _Pending):
        raise ForbiddenPickleError("an object with a state")
    if isinstance(target.value, np.dtype):
        target.value = target.value.newbyteorder(">" if _text(state[1]) == ">" else "<")
    else:
        shape, dtype, is_fortran, data = state[-4:]
        target.value = _array(data, dtype, shape, "F" if is_fortran else "C")


def _array(data: Any, pending_type: Any, shape: Any, order: Any) -> Any:
    dtype = resolved(pending_type)
    if not isinstance(dtype, np.dtype) or len(shape) > 2 or not all(type(n) is int for n in shape):
        raise ValueError("an array has no proper type or shape")
    if dtype.kind == "O":
        if not isinstance(data, list) or len(data) != math.prod(shape):
            raise ValueError("an array has the wrong size")
        return data if len(shape) == 1 else None
    if not isinstance(data, bytes | bytearray):
        raise ValueError("an array has no data")
    return np.frombuffer(data, dtype).reshape(shape, order=order)
