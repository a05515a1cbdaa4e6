"""Splitting UTF-8 at ASCII white space, and numbering the distinct pieces in a hash table."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.kernels.compiling import inlined, kernel
from vecsmith.kernels.rows import address_of
from vecsmith.kernels.simd import prefetch

LINE_END = -1
_NEWLINE = 10
_AHEAD = 16
_SHORT = 7  # pieces of up to this many bytes are their own keys, and need no comparison


class PieceTable(NamedTuple):
    slots: NDArray[np.uint64]  # a power of two of (key, number); a free slot has the key 0
    spellings: NDArray[np.uint8]  # the pieces, each followed by a newline
    starts: NDArray[np.int64]  # where each begins in `spellings`, then where the next will


@inlined
def _is_space(byte: Any) -> bool:
    return bool((byte == 32) | ((byte >= 9) & (byte <= 13)))


@inlined
def _is_spelled(table: PieceTable, number: Any, piece: NDArray[np.uint8]) -> bool:
    start = table.starts[number]
    if table.starts[number + 1] - start != len(piece) + 1:
        return False
    differences = 0
    for i in range(len(piece)):
        differences |= table.spellings[start + i] ^ piece[i]
    return differences == 0


@inlined
def _spell(table: PieceTable, number: int, piece: NDArray[np.uint8]) -> None:
    start = table.starts[number]
    for i in range(len(piece)):
        table.spellings[start + i] = piece[i]
    table.spellings[start + len(piece)] = _NEWLINE
    table.starts[number + 1] = start + len(piece) + 1


@inlined
def _key_of(piece: NDArray[np.uint8]) -> Any:
    key = np.uint64(1)
    for byte in piece:
        key = key * np.uint64(0x100000001B3) + np.uint64(byte)
    return key | np.uint64(1 << 63)


@inlined
def _slot_of(table: PieceTable, key: Any) -> Any:
    return np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) & (len(table.slots) - 1)


@inlined
def _find_breaks(text: NDArray[np.uint8], breaks: NDArray[np.uint64]) -> int:
    """Note each white-space byte: the short key of the piece that it ends, and its place."""
    count, key = 0, np.uint64(1)
    for place in range(len(text)):  # without branches, since no word's length can be predicted
        is_space = _is_space(text[place])
        breaks[count, 0], breaks[count, 1] = key, place
        count += is_space
        key = (key << np.uint64(8) | np.uint64(text[place])) * np.uint64(not is_space)
        key |= np.uint64(is_space)
    return count


@kernel
def number_pieces(
    text: NDArray[np.uint8],
    table: PieceTable,
    known: int,
    breaks: NDArray[np.uint64],
    found: NDArray[np.int32],
) -> tuple[int, int]:
    """Write each piece's number, and `LINE_END` for each newline, to `found`.

    `text` must end in white space, and the table must have room for every piece to be new.
    `breaks` is scratch, with a pair for each white-space byte. Returns how many numbers were
    written, and how many pieces the table now knows.
    """
    slots, total = table.slots, _find_breaks(text, breaks)
    start: Any = 0
    for i in range(total):
        end = np.int64(breaks[i, 1])
        if end - start > _SHORT:
            breaks[i, 0] = _key_of(text[start:end])
        start = end + 1

    count = start = 0
    for i in range(total):
        prefetch(address_of(slots, _slot_of(table, breaks[min(i + _AHEAD, total - 1), 0])))
        key, end = breaks[i, 0], np.int64(breaks[i, 1])
        if end > start:
            piece, slot = text[start:end], _slot_of(table, key)
            while slots[slot, 0] != np.uint64(0) and not (
                slots[slot, 0] == key
                and (len(piece) <= _SHORT or _is_spelled(table, np.int64(slots[slot, 1]), piece))
            ):
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot, 0] == np.uint64(0):
                slots[slot, 0], slots[slot, 1] = key, known
                _spell(table, known, piece)
                known += 1
            found[count] = slots[slot, 1]
            count += 1
        found[count] = LINE_END
        count += text[end] == _NEWLINE
        start = end + 1
    return count, known


@kernel
def expand_pieces(
    found: NDArray[np.int32],
    bounds: NDArray[np.int32],
    tokens: NDArray[np.int32],
    ids: NDArray[np.int32],
    line_ends: NDArray[np.int64],
) -> tuple[int, int]:
    """Write tokens[bounds[n]:bounds[n + 1]] to `ids` for each piece n; count ids and lines."""
    count = lines = 0
    for piece in found:
        if piece == LINE_END:
            line_ends[lines] = count
            lines += 1
        else:
            for place in range(bounds[piece], bounds[piece + 1]):
                ids[count] = tokens[place]
                count += 1
    return count, lines
