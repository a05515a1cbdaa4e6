"""Wordnets that are installed in the `wn` library's database."""

import wn

from vecsmith.errors import ResourceError
from vecsmith.lexicon.wordnet import Synset, WordNet

_CONFIG = wn.config  # type: ignore[attr-defined]
_RELATIONS = {"hypernym": "hypernym", "instance_hypernym": "hypernym"}


def installed(language: str | None = None, specifier: str = "*") -> list[str]:
    """The specifiers, such as "oewn:2024", of the matching lexicons, newest last."""
    try:
        if not _CONFIG.database_path.exists():  # asking would create it
            return []
        return [lexicon.specifier() for lexicon in wn.lexicons(lexicon=specifier, lang=language)]
    except wn.Error as error:
        raise ResourceError(f"The database of the wn library cannot be read: {error}") from error


def read_installed(specifier: str) -> WordNet:
    synsets = {synset.id: _convert(synset) for synset in wn.Wordnet(specifier).synsets()}
    for synset in synsets.values():  # a link may lead to a meaning that this language lacks
        synset.links = [link for link in synset.links if link[1] in synsets]
    return WordNet(specifier, synsets)


def _convert(synset: wn.Synset) -> Synset:
    related = synset.relations(*_RELATIONS)
    return Synset(
        synset.id,
        "a" if synset.pos == "s" else synset.pos,
        tuple(str(lemma).replace("_", " ") for lemma in synset.lemmas()),
        synset.definition() or "",
        tuple(synset.examples()),
        [(_RELATIONS[name], target.id) for name, targets in related.items() for target in targets],
    )
