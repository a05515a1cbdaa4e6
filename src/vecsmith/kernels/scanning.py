"""Splitting UTF-8 at ASCII white space, and numbering the distinct pieces in a hash table."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.kernels.compiling import inlined, kernel

LINE_END = -1
_NEWLINE = 10
_SHORT = 7  # pieces of up to this many bytes are their own keys, and need no comparison


class PieceTable(NamedTuple):
    slots: NDArray[np.uint64]  # a power of two of (key, number); a free slot has the key 0
    spellings: NDArray[np.uint8]  # the pieces, each followed by a newline
    starts: NDArray[np.int64]  # where each begins in `spellings`, then where the next will


@inlined
def _is_space(byte: Any) -> bool:
    return bool(byte <= 32 and (byte == 32 or 9 <= byte <= 13))


@inlined
def _is_spelled(table: PieceTable, number: int, piece: NDArray[np.uint8]) -> bool:
    start = table.starts[number]
    if table.starts[number + 1] - start != len(piece) + 1:
        return False
    differences = 0
    for i in range(len(piece)):
        differences |= table.spellings[start + i] ^ piece[i]
    return differences == 0


@inlined
def _key_of(piece: NDArray[np.uint8]) -> Any:
    key = np.uint64(1)
    for byte in piece:
        key = key * np.uint64(0x100000001B3) + np.uint64(byte)
    return key | np.uint64(1 << 63)


@kernel
def number_pieces(
    text: NDArray[np.uint8], table: PieceTable, known: int, found: NDArray[np.int32]
) -> tuple[int, int]:
    """Write each piece's number, and `LINE_END` for each newline, to `found`.

    `text` must end in white space, and the table must have room for every piece to be new.
    Returns how many numbers were written, and how many pieces the table now knows.
    """
    slots, mask = table.slots, len(table.slots) - 1
    count = end = 0
    while end < len(text):
        start, key = end, np.uint64(1)
        while not _is_space(text[end]):
            key = key << np.uint64(8) | np.uint64(text[end])
            end += 1
        if end > start:
            piece, is_short = text[start:end], end - start <= _SHORT
            key = key if is_short else _key_of(piece)
            slot = np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) & mask
            while slots[slot, 0] != np.uint64(0) and not (
                slots[slot, 0] == key
                and (is_short or _is_spelled(table, np.int64(slots[slot, 1]), piece))
            ):
                slot = (slot + 1) & mask
            if slots[slot, 0] == np.uint64(0):
                slots[slot, 0], slots[slot, 1] = key, known
                at = table.starts[known]
                for i in range(len(piece)):
                    table.spellings[at + i] = piece[i]
                table.spellings[at + len(piece)] = _NEWLINE
                known += 1
                table.starts[known] = at + len(piece) + 1
            found[count] = slots[slot, 1]
            count += 1
        found[count] = LINE_END
        count += text[end] == _NEWLINE
        end += 1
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
