"""From text or token lists to word numbers.

Compiled code splits text at white space and numbers the pieces, so that the tokenizer itself runs
only once for each distinct piece.
"""

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.tokenizer import Tokenizer
from vecsmith.corpus.numbering import Numbering
from vecsmith.errors import DataError
from vecsmith.kernels.scanning import PieceTable, expand_pieces, number_pieces

_SLOTS = 1 << 21
_SPELLING_BYTES = 1 << 25
_BATCH_TOKENS = 1 << 18


class _Pieces:
    """The pieces seen lately, each with its tokens: a cache, which starts anew when full."""

    def __init__(self, tokenizer: Tokenizer, numbering: Numbering) -> None:
        self._cut, self._numbering = tokenizer.cut, numbering
        self._start_anew(0, 0)

    def _start_anew(self, pieces: int, size: int) -> None:
        slots = max(_SLOTS, 1 << (2 * pieces).bit_length())
        spellings = np.empty(max(_SPELLING_BYTES, size), np.uint8)
        self._table = PieceTable(
            np.zeros((slots, 2), np.uint64), spellings, np.zeros(slots // 2 + 1, np.int64)
        )
        self._bounds, self._tokens, self._longest = array("i", [0]), array("i"), 1

    def encode(self, block: bytes) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The ids and line ends of a block that ends in white space."""
        text = np.frombuffer(block, np.uint8)
        most = int(np.count_nonzero(text <= ord(" ")))  # every piece ends in one such byte
        known, table = len(self._bounds) - 1, self._table
        if known + most >= len(table.starts) or table.starts[known] + len(text) > len(
            table.spellings
        ):
            self._start_anew(most, len(text))
            known, table = 0, self._table

        breaks, found = np.empty((most, 2), np.uint64), np.empty(2 * most + 1, np.int32)
        size, now_known = number_pieces(text, table, known, breaks, found)
        self._learn(table.spellings[table.starts[known] : table.starts[now_known]].tobytes())

        bounds, tokens = (
            np.frombuffer(self._bounds, np.int32),
            np.frombuffer(self._tokens, np.int32),
        )
        found = found[:size]
        room = size * self._longest
        if room > 2 * len(text):
            room = int((bounds[found + 1] - bounds[found]).sum(where=found >= 0))
        ids, line_ends = np.empty(room, np.int32), np.empty(most, np.int64)
        size, lines = expand_pieces(found, bounds, tokens, ids, line_ends)
        return ids[:size], line_ends[:lines]

    def _learn(self, spellings: bytes) -> None:
        cuts = list(map(self._cut, spellings.decode().split("\n")[:-1]))
        self._bounds.extend(accumulate(map(len, cuts), initial=self._bounds.pop()))
        self._tokens.extend(map(self._numbering.numbers.__getitem__, chain.from_iterable(cuts)))
        self._numbering.bytes_spelled += len(spellings)
        self._longest = max(self._longest, max(map(len, cuts), default=0))


def encode_text(blocks: Iterable[str], tokenizer: Tokenizer, numbering: Numbering) -> None:
    """`blocks` must not cut a word, and the last must end its line."""
    pieces = _Pieces(tokenizer, numbering)
    for block in blocks:
        if numbering.add(*pieces.encode(_utf8(tokenizer.protect(block) + " "))):
            pieces = _Pieces(tokenizer, numbering)


def encode_token_lists(
    lines: Iterable[Iterable[str]], tokenizer: Tokenizer, numbering: Numbering
) -> None:
    """Tokens are never split; they only take the tokenizer's case, stop words and lemmas."""
    cleaned = _Cleaned(tokenizer, numbering)
    for batch, ends in _batches(lines, cleaned):
        if numbering.add(np.frombuffer(batch, np.int32), np.array(ends, np.int64)):
            cleaned.clear()


class _Cleaned(dict[str, bytes]):
    """The ids that each given token becomes, as int32 bytes, which join quickly."""

    def __init__(self, tokenizer: Tokenizer, numbering: Numbering) -> None:
        self._tokenizer, self._numbering = tokenizer, numbering

    def __missing__(self, token: str) -> bytes:
        if not isinstance(token, str):
            raise TypeError
        self._numbering.bytes_spelled += len(_utf8(token))
        words = self._tokenizer.clean([self._tokenizer.normalise(str(token))])
        self[token] = array(
            "i", [self._numbering.numbers[word] for word in words if word]
        ).tobytes()
        return self[token]


def _batches(
    lines: Iterable[Iterable[str]], cleaned: _Cleaned
) -> Iterator[tuple[bytearray, list[int]]]:
    batch, ends = bytearray(), []
    for number, line in enumerate(lines):
        try:
            if isinstance(line, str | dict):
                raise TypeError
            for ids in map(cleaned.__getitem__, line):
                batch += ids
        except TypeError:
            raise DataError(
                f"Item {number} of the corpus is not a list of strings: {line!r:.80}. "
                "A corpus is all texts, or all lists of tokens."
            ) from None
        ends.append(len(batch) // 4)
        if ends[-1] + len(ends) >= _BATCH_TOKENS:
            yield batch, ends
            batch, ends = bytearray(), []
    yield batch, ends


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        near = text[max(0, error.start - 20) : error.end + 20]
        raise DataError(
            f"The text is not valid Unicode near {near!r}. Check how it was decoded."
        ) from None
