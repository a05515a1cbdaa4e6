"""Pairs of related words, and finding them among a model's rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.embeddings import Embeddings

Pair = tuple[str, str]


@dataclass(frozen=True, repr=False)
class Lexicon:
    """The pairs of each relation. A "hypernym" pair is (a word, what it is a kind of)."""

    name: str
    pairs: Mapping[str, Sequence[Pair]]

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(pairs):,} {relation}" for relation, pairs in self.pairs.items())
        return f"<Lexicon {self.name}: {sizes}>"

    def without(self, held_out: Iterable[Pair]) -> "Lexicon":
        """This lexicon less the given pairs, in either order, any relation and any letter case."""
        banned = {(a.lower(), b.lower()) for pair in held_out for a, b in (pair, pair[::-1])}
        kept = {
            relation: [(a, b) for a, b in pairs if (a.lower(), b.lower()) not in banned]
            for relation, pairs in self.pairs.items()
        }
        return Lexicon(self.name, kept)

    def rows_in(self, model: Embeddings, *relations: str) -> NDArray[np.int64]:
        """The distinct pairs of different rows that these relations link."""
        pairs = [pair for relation in relations for pair in self.pairs.get(relation, ())]
        found = {word: model.row_of(word) for word in {word for pair in pairs for word in pair}}
        rows = [(found[a], found[b]) for a, b in pairs]
        known = [(a, b) for a, b in rows if a is not None and b is not None and a != b]
        return np.array(sorted(set(known)), np.int64).reshape(-1, 2)
