"""The container of vecsmith's own files: safetensors, with a format name, version and checksum.

It is written here because the safetensors library copies arrays in place of mapping them, and
orders its metadata by chance, so that equal models would not give equal bytes.
"""

import json
import math
import mmap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from vecsmith.errors import FormatError
from vecsmith.files.reading import Input, StrPath
from vecsmith.files.writing import open_output

Tensors = dict[str, NDArray[Any]]
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
_CODES = {
    "I64": "<i8",
    "F64": "<f8",
    "F32": "<f4",
    "I32": "<i4",
    "F16": "<f2",
    "I8": "i1",
    "U8": "u1",
}
_NAMES = {np.dtype(code): name for name, code in _CODES.items()}
_BLOCK_BYTES = 1 << 20


class Kind(NamedTuple):
    name: str
    version: int  # the one that is written; every earlier one is read too


MODEL = Kind("vecsmith-model", 1)
CORPUS = Kind("vecsmith-corpus", 1)
INDEX = Kind("vecsmith-index", 1)
CHECKPOINT = Kind("vecsmith-checkpoint", 1)


class DamagedError(FormatError):
    """The file is not as it was written."""


def is_container(head: bytes) -> bool:
    return head[8:10] == b'{"' and head[4:8] == bytes(4)


def holds(head: bytes, kind: Kind) -> bool:
    """Whether a file's first bytes show it to be of this kind, even if it is damaged."""
    header = head[: 8 + int.from_bytes(head[:8], "little")] if is_container(head) else head[:64]
    return f'"format":"{kind.name}"'.encode() in header


def write_tensors(path: StrPath, kind: Kind, tensors: Tensors, manifest: Mapping[str, Any]) -> None:
    # Wider types go first, which keeps every array aligned.
    names = sorted(tensors, key=lambda name: (-tensors[name].itemsize, name))
    arrays = [tensors[name] for name in names]
    layout, end = {}, 0
    for name, array in zip(names, arrays, strict=True):
        span = [end, end := end + array.nbytes]
        layout[name] = {"dtype": _NAMES[array.dtype], "shape": array.shape, "data_offsets": span}
    text = json.dumps(manifest, sort_keys=True, allow_nan=False)
    checksum = _checksum(text, layout, _blocks_of(arrays))
    metadata = {"format": kind.name, "version": str(kind.version), "checksum": checksum}
    entries = {"__metadata__": {**metadata, "manifest": text}, **layout}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-(8 + len(header)) % 64)
    if len(header) > MAX_HEADER_BYTES:
        raise FormatError(f"Cannot write {path}: its word lists and history pass 100 MB.")
    with open_output(path) as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for block in _blocks_of(arrays):
            file.write(block)


@contextmanager
def read_tensors(source: Input, kind: Kind) -> Iterator[tuple[Tensors, dict[str, Any]]]:
    """The mapped arrays and the manifest. An error in the block counts as damage to the file."""
    with source.seekable_file() as file:
        with _damage(source.name):
            size = int.from_bytes(file.read(8), "little")
            if size > MAX_HEADER_BYTES:
                raise ValueError("its header is too long")
            layout = json.loads(file.read(size))
            metadata = dict(layout.pop("__metadata__", {}))
        _require_kind(source.name, metadata, kind)
        with _damage(source.name):
            data = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
            tensors = _cut_arrays(data[8 + size :], layout)
            if _checksum(metadata["manifest"], layout, _rest_of(file)) != metadata["checksum"]:
                raise ValueError("its checksum does not match")
            yield tensors, json.loads(metadata["manifest"])


def _require_kind(name: str, metadata: Mapping[str, Any], kind: Kind) -> None:
    found, version = metadata.get("format"), str(metadata.get("version"))
    if found == CORPUS.name != kind.name:
        raise FormatError(f"{name} is a prepared corpus, not a model. Train on it first.")
    if found == CHECKPOINT.name != kind.name:
        raise FormatError(f"{name} is a checkpoint, not a model. Finish its run with --resume.")
    if found != kind.name:
        raise FormatError(f"{name} is a safetensors file, but not a {kind.name} file.")
    if version not in map(str, range(1, kind.version + 1)):
        raise FormatError(
            f"{name} is a {kind.name} file of version {version[:20]}, and this vecsmith reads "
            f"up to version {kind.version}. Upgrade vecsmith."
        )


def _cut_arrays(data: NDArray[np.uint8], layout: Mapping[str, Any]) -> Tensors:
    if len(data) != max(entry["data_offsets"][1] for entry in layout.values()):
        raise ValueError("it is not as long as its header says")
    tensors = {}
    for name, entry in layout.items():
        (start, end), dtype = entry["data_offsets"], np.dtype(_CODES[entry["dtype"]])
        if not 0 <= start == end - math.prod(entry["shape"]) * dtype.itemsize:
            raise ValueError(f"the array {name} has the wrong size")
        tensors[name] = data[start:end].view(dtype).reshape(entry["shape"])
    return tensors


def digest(*arrays: NDArray[Any]) -> str:
    """A short name for the content of some arrays."""
    return _checksum("", {}, _blocks_of(arrays))


def _checksum(manifest: str, layout: Mapping[str, Any], blocks: Iterable[memoryview]) -> str:
    state = xxhash.xxh3_64(json.dumps([manifest, layout], sort_keys=True).encode())
    for block in blocks:
        state.update(block)
    return state.hexdigest()


def _blocks_of(arrays: Iterable[NDArray[Any]]) -> Iterator[memoryview]:
    for array in arrays:
        step = max(1, _BLOCK_BYTES * len(array) // max(1, array.nbytes))
        for at in range(0, len(array), step):
            yield np.ascontiguousarray(array[at : at + step]).reshape(-1).view(np.uint8).data


def _rest_of(file: Any) -> Iterator[memoryview]:
    """Read through one buffer, since reading the map would pull the whole file into memory."""
    buffer = memoryview(bytearray(_BLOCK_BYTES))
    while size := file.readinto(buffer):
        yield buffer[:size]


@contextmanager
def _damage(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError) as e:
        cause = f"{e} is missing" if isinstance(e, KeyError) else str(e)[:200].rstrip(".")
        raise DamagedError(
            f"{name} is damaged or cut short: {cause}. Copy, download or make it again."
        ) from e
