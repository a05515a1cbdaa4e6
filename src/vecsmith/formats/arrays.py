"""Models that Python programs save: NumPy's .npz, and a pickled dict of word to vector."""

import io
import math
import mmap
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import numpy as np

from vecsmith.core.display import some_of
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.machine import require_memory
from vecsmith.core.matrix import row_blocks
from vecsmith.errors import FormatError
from vecsmith.files.reading import Input, reading_errors
from vecsmith.formats.collecting import Collector, WordDecoder
from vecsmith.formats.unpickling import ForbiddenPickleError, resolved, unpickle

_MOST_NUMBERS_PER_BYTE = 16  # a pickle can name one vector many times
_BLOCK_BYTES = 1 << 22


def read_pickle(source: Input, limit: int | None) -> Embeddings:
    with source.seekable_file() as file, _refusals(source.name):
        table, size = _unpickle_file(file), file.seek(0, io.SEEK_END)
        if not isinstance(table, dict) or not table:
            raise FormatError(f"{source.name} is a pickle, but not of a dict of word to vector.")
        vectors = list(map(resolved, islice(table.values(), limit)))
        if (
            sum(len(v) for v in vectors if hasattr(v, "__len__"))
            > _MOST_NUMBERS_PER_BYTE * size + 2**24
        ):
            raise FormatError(f"{source.name} repeats the same vectors for too many words.")
        return _collect(source.name, "pickle", list(islice(table, limit)), vectors, limit)


def read_npz(name: str, archive: zipfile.ZipFile, limit: int | None) -> Embeddings:
    """One list of words and one matrix, under any names; or one vector under each word."""
    with _refusals(name):
        arrays = {m.removesuffix(".npy"): _read_npy(name, archive, m) for m in archive.namelist()}
        lists = {key: value for key, value in arrays.items() if _is_word_list(value)}
        matrices = {key: value for key, value in arrays.items() if getattr(value, "ndim", 0) == 2}
        if not lists and not matrices:
            return _collect(name, "npz", list(arrays), list(arrays.values()), limit)
        words = lists.get("words", next(iter(lists.values())) if len(lists) == 1 else None)
        matrix = matrices.get(
            "vectors", next(iter(matrices.values())) if len(matrices) == 1 else None
        )
        if words is None or matrix is None or len(words) != len(matrix):
            raise FormatError(
                f"{name} must hold a list `words` and a matrix `vectors` with a row for each. "
                f"It has {some_of(list(arrays), 8)}."
            )
        return _collect(
            name, "npz", words if isinstance(words, list) else words.tolist(), matrix, limit
        )


def _is_word_list(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "US"
    return is_array or isinstance(value, list)


def _read_npy(name: str, archive: zipfile.ZipFile, member: str) -> Any:
    with archive.open(member) as stream:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        npy = np.lib.format
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(stream)
        if dtype.hasobject:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                copy.flush()
                return _unpickle_file(copy)
        size = math.prod(shape) * dtype.itemsize
        if size != archive.getinfo(member).file_size - stream.tell() or not dtype.itemsize:
            raise ValueError(f"{member} is not as long as its header says")
        require_memory(
            2 * size if size > _BLOCK_BYTES else 0, f"Reading {name}", "Use a larger machine."
        )
        data = bytearray()
        while block := stream.read(_BLOCK_BYTES):
            data += block
        return np.frombuffer(data, dtype).reshape(shape, order="F" if is_fortran else "C")


def _unpickle_file(file: IO[bytes]) -> Any:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as memory:
        return unpickle(memory)


@contextmanager
def _refusals(name: str) -> Iterator[None]:
    with reading_errors(name):
        try:
            yield
        except ForbiddenPickleError as error:
            if str(error).startswith("gensim."):
                raise FormatError(
                    f"{name} is gensim's own pickle, which cannot be read without running its "
                    "code. If you trust it, load it in gensim and call "
                    ".save_word2vec_format('model.bin', binary=True) on its vectors (model.wv)."
                ) from None
            raise FormatError(
                f"{name} is a pickle that uses {error}. vecsmith runs no code from files, and "
                "reads only a dict of words to lists or NumPy arrays."
            ) from None


def _collect(
    name: str, kind: str, words: Sequence[Any], vectors: Any, limit: int | None
) -> Embeddings:
    if not all(isinstance(word, str | bytes) for word in words):
        raise FormatError(f"{name} has words that are not text.")
    decode = WordDecoder(name)
    names = [decode(word) if isinstance(word, bytes) else word for word in words]
    "".join(names).encode()  # refuses lone surrogates, which no format could save
    if not names or not _is_vector(vectors[0]):
        raise FormatError(f"{name} does not map words to vectors of numbers.")
    rows = Collector(name, len(vectors[0]), limit)
    for block in row_blocks(len(names), rows.dim):
        start = block.start
        while start < block.stop and not rows.is_full:
            part = slice(start, start := start + rows.room(block.stop - start))
            for word, vector in zip(names[part], vectors[part], strict=True):
                if not _is_vector(vector) or len(vector) != rows.dim:
                    raise FormatError(
                        f"{name}: the vector of {word!r:.60} is not {rows.dim} numbers."
                    )
            with np.errstate(all="ignore"):
                rows.add(names[part], np.array(vectors[part], np.float32))
    decode.report()
    return rows.finish(kind)


def _is_vector(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 1 and value.dtype.kind in "fiu"
    return isinstance(value, list | tuple) and set(map(type, value)) <= {int, float}
