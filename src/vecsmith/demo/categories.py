"""Definitions in four categories, labelled by their place in WordNet's hypernym tree."""

import numpy as np

from vecsmith.categories.rows import Example, Examples
from vecsmith.lexicon.wordnet import WordNet

# A category is all that lies under these meanings, each named by some of its lemmas.
ROOTS = {
    "animal": [{"animal", "beast"}],
    "meal": [{"nutriment", "nourishment"}],
    "technology": [
        {"electronic equipment"},
        {"computer", "data processor"},
        {"software", "package"},
        {"electronic device"},
    ],
    "vehicle": [{"wheeled vehicle"}, {"vessel", "watercraft"}, {"aircraft"}],
}
ROWS_EACH = 300


def labelled_definitions(wordnet: WordNet) -> Examples:
    """Meanings that lie under two of the categories are left out."""
    children: dict[str, list[str]] = {}
    nouns = [synset for synset in wordnet.synsets.values() if synset.pos == "n"]
    for synset in nouns:
        for parent in synset.linked("hypernym"):
            children.setdefault(parent, []).append(synset.id)

    members = {}
    for label, roots in ROOTS.items():
        waiting = [
            synset.id for synset in nouns if any(root <= set(synset.lemmas) for root in roots)
        ]
        found: set[str] = set()
        while waiting:
            new = set(children.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        members[label] = found

    rng = np.random.default_rng(0)
    rows: list[Example] = []
    for label, found in members.items():
        own = sorted(found.difference(*(other for other in members.values() if other is not found)))
        for place in rng.permutation(len(own))[:ROWS_EACH]:
            synset = wordnet.synsets[own[place]]
            rows.append(Example(synset.definition, label, synset.lemmas[0], len(rows) + 1))
    return Examples(wordnet.name, tuple(rows))
