"""A wordnet in memory, whatever it was read from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

from vecsmith.lexicon.relations import Lexicon, Pair


@dataclass(slots=True)
class Synset:
    """One meaning. A lemma of several words has spaces between them."""

    id: str
    pos: str  # n, v, a or r
    lemmas: tuple[str, ...]
    definition: str = ""
    examples: tuple[str, ...] = ()
    links: list[tuple[str, str]] = field(default_factory=list)  # (relation, id of another synset)

    def linked(self, relation: str) -> list[str]:
        return [target for name, target in self.links if name == relation]


@dataclass(frozen=True)
class WordNet:
    name: str
    synsets: dict[str, Synset]

    def lexicon(self) -> Lexicon:
        """The relations between meanings, as relations between their words."""
        synsets = self.synsets.values()
        synonyms = [pair for synset in synsets for pair in combinations(synset.lemmas, 2)]
        return Lexicon(self.name, {"synonym": synonyms, "hypernym": list(self._pairs("hypernym"))})

    def _pairs(self, relation: str) -> Iterator[Pair]:
        for synset in self.synsets.values():
            for target in synset.linked(relation):
                others = self.synsets[target].lemmas
                yield from ((lemma, other) for lemma in synset.lemmas for other in others)
