"""Collecting word numbers on disk, and renumbering them by frequency at the end."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.matrix import frozen, row_blocks
from vecsmith.core.tokenizer import Tokenizer
from vecsmith.core.vocab import Vocab
from vecsmith.corpus.corpus import Corpus
from vecsmith.errors import DataError
from vecsmith.files.scratch import ScratchArray, release


class Builder:
    def __init__(self) -> None:
        self._ids, self._offsets = ScratchArray(np.int32), ScratchArray(np.int64)
        self._offsets.append(np.zeros(1))
        self._last_end = 0

    @property
    def tokens(self) -> int:
        return len(self._ids)

    def add(self, ids: NDArray[np.int32], line_ends: NDArray[np.int64]) -> None:
        """Append ids, and the places among them where a line ends. Empty lines are left out."""
        ends = line_ends + self.tokens
        self._offsets.append(ends[np.diff(ends, prepend=self._last_end) > 0])
        self._last_end = ends[-1] if len(ends) else self._last_end
        self._ids.append(ids)

    def finish(self, words: Sequence[str], tokenizer: Tokenizer) -> Corpus:
        """The corpus in which id n stood for words[n]. Words that never occur are dropped."""
        if not self.tokens:
            raise DataError(
                "The corpus is empty: no word was found in it. Check the input, and options that "
                "drop words, such as --tokenizer, --letters-only and --stopwords."
            )
        ids, counts = self._ids.mapped(writable=True), np.zeros(len(words), np.int64)
        for block in row_blocks(len(ids), 4):
            np.add.at(counts, ids[block], 1)
            release(ids)
        by_spelling = np.array(sorted(np.flatnonzero(counts).tolist(), key=words.__getitem__))
        order = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
        ranks = np.empty(len(words), np.int32)
        ranks[order] = np.arange(len(order))
        for block in row_blocks(len(ids), 4):
            ids[block] = ranks.take(ids[block])
            release(ids)
        vocab = Vocab(map(words.__getitem__, order.tolist()), counts[order])
        return Corpus(frozen(ids), self._offsets.mapped(), vocab, tokenizer)
