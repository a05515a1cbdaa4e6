"""From a wordnet's relations between meanings to weighted relations between words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import TypeVar

import numpy as np

from vecsmith.errors import DataError
from vecsmith.lexicon.relations import Lexicon, Links
from vecsmith.lexicon.wordnet import WordNet

Node = TypeVar("Node")
MAX_PAIRS = 50_000_000  # of one relation
MAX_STEPS = 30  # up to an ancestor; WordNet's deepest noun has 19
# Names share a synset with their titles and nicknames, and a hypernym with thousands of others.
_NAME_WEIGHT = 1e-3
_FORM_SHARE = 0.3  # of a lemma's uses, which one of its inflected forms is taken to have


def ancestors_of(parents: Mapping[Node, Sequence[Node]]) -> Iterator[tuple[Node, Node, int]]:
    """Each node with each one above it, and the fewest steps between them. Cycles do no harm."""
    found = 0
    for node in parents:
        steps, waiting = {node: 0}, [node]
        for below in waiting:
            for above in parents.get(below, ()) if steps[below] < MAX_STEPS else ():
                if above not in steps:
                    steps[above] = steps[below] + 1
                    waiting.append(above)
                    yield node, above, steps[above]
        _require_few(found := found + len(waiting))


def _require_few(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise DataError(
            f"The lexicon gives over {MAX_PAIRS:,} pairs in one relation. Check it for a synset "
            "of thousands of words, or for hypernyms that run in circles."
        )


class _Senses:
    """Every (synset, lemma) in a row, with its word's number and how usual it is for that word."""

    def __init__(self, wordnet: WordNet) -> None:
        synsets = list(wordnet.synsets.values())
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.sizes = np.array([len(synset.lemmas) for synset in synsets], np.int64)
        self.starts = np.cumsum(self.sizes) - self.sizes
        lemmas = [lemma for synset in synsets for lemma in synset.lemmas]
        self.words = np.array([self.numbers[lemma] for lemma in lemmas], np.int32)
        uses = np.array([s.use_of(place) for s in synsets for place in range(len(s.lemmas))])
        caseless = np.unique(
            np.array([hash(lemma.lower()) for lemma in lemmas]), return_inverse=True
        )
        most = np.zeros(len(caseless[0]))
        np.maximum.at(most, caseless[1], uses)
        self.weights = (uses / most[caseless[1]]).astype(np.float32)
        is_name = np.array([lemma[:1].isupper() for lemma in lemmas], np.bool_)
        if is_name.sum() < len(lemmas) / 3:  # else capitals mark no names, as in German
            self.weights[is_name] *= _NAME_WEIGHT

    def of_senses(self, senses: Links) -> Links:
        weights = senses.weights * self.weights[senses.first] * self.weights[senses.second]
        return Links(self.words[senses.first], self.words[senses.second], weights)

    def of_synsets(self, triples: Iterable[tuple[int, int, float]]) -> Links:
        """Each word of one synset with each word of the other."""
        synsets = Links.of(triples)
        sizes = self.sizes[synsets.first] * self.sizes[synsets.second]
        _require_few(sizes.sum())
        each = synsets.pick(np.repeat(np.arange(len(sizes)), sizes))
        places = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        first, second = np.divmod(places, self.sizes[each.second])
        first, second = first + self.starts[each.first], second + self.starts[each.second]
        return self.of_senses(Links(first, second, each.weights))


def pair_words(wordnet: WordNet) -> Lexicon:
    senses = _Senses(wordnet)
    number_of = {name: number for number, name in enumerate(wordnet.synsets)}
    linked: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    between_words: dict[str, list[tuple[int, int, float]]] = defaultdict(list)
    for number, synset in enumerate(wordnet.synsets.values()):
        for relation, target in synset.links:
            linked[relation][number].append(number_of[target])
        for relation, own, target, other in synset.word_links:
            ends = senses.starts[number] + own, senses.starts[number_of[target]] + other
            between_words[relation].append((*ends, 1))
            linked[f"{relation} of words"][number].append(number_of[target])

    def pairs(relation: str) -> list[tuple[int, int, float]]:
        return [(a, b, 1) for a, targets in linked[relation].items() for b in targets]

    alike = senses.of_synsets((number, number, 1) for number in number_of.values())
    opposed = pairs("antonym") + pairs("antonym of words")
    beside = [(like, b, 1.0) for a, b, _ in opposed for like in linked["similar"].get(a, ())]
    links = {
        "synonym": alike.pick(alike.first < alike.second),
        "ancestor": senses.of_synsets(
            (a, b, 1 / n) for a, b, n in ancestors_of(linked["hypernym"])
        ),
        "contrast": senses.of_synsets(opposed + beside),
        "form": Links.of(_forms(wordnet, senses.numbers)),
    }
    for relation in ("similar", "antonym", "hypernym", "part", "derivation"):
        of_words = senses.of_senses(Links.of(between_words[relation]))
        links[relation] = senses.of_synsets(pairs(relation)).joined(of_words)
    joined = {relation: each.joined() for relation, each in links.items()}
    return Lexicon.of_links(wordnet.name, list(senses.numbers), joined)


def _forms(wordnet: WordNet, numbers: dict[str, int]) -> Iterator[tuple[int, int, float]]:
    """The weight is the chance that the form stands for this lemma: low for "news" and "new"."""
    uses: dict[tuple[str, str], float] = defaultdict(float)
    all_uses: dict[str, float] = defaultdict(float)
    for synset in wordnet.synsets.values():
        for place, lemma in enumerate(synset.lemmas):
            uses[lemma, synset.pos] += synset.use_of(place)
            all_uses[lemma.lower()] += synset.use_of(place)
    shares: dict[tuple[str, str], float] = defaultdict(float)
    for form, lemma, pos in wordnet.forms:
        if share := _FORM_SHARE * uses.get((lemma, pos), 0):
            shares[form, lemma] += share
            all_uses[form.lower()] += share
    for (form, lemma), share in shares.items():
        yield numbers[form], numbers[lemma], share / all_uses[form.lower()]
