"""Reading a WordNet database folder: the data.noun, data.verb, data.adj and data.adv files."""

import re
from pathlib import Path

from vecsmith.errors import FormatError
from vecsmith.files.reading import read_lines
from vecsmith.lexicon.wordnet import Synset, WordNet

_DATA_FILES = ("data.noun", "data.verb", "data.adj", "data.adv")
_RELATIONS = {"@": "hypernym", "@i": "hypernym"}
_POSITION_MARK = re.compile(r"\((?:a|p|ip)\)$")  # where an adjective may stand
_EXAMPLE = re.compile(r'[;:,]?\s*"([^"]*)"')


def database_in(folder: Path) -> Path | None:
    """`folder`, or its `dict` folder, if that holds a database."""
    return next((f for f in (folder, folder / "dict") if (f / _DATA_FILES[0]).is_file()), None)


def read_database(folder: Path) -> WordNet:
    synsets = {}
    for path in (folder / name for name in _DATA_FILES):
        for number, line in enumerate(read_lines(path), 1):
            if line[:1].strip():  # the lines of the licence start with spaces
                try:
                    synset = _parse(line)
                except (ValueError, IndexError):
                    raise FormatError(f"{path}, line {number} is not a WordNet synset.") from None
                synsets[synset.id] = synset
    targets = {target for synset in synsets.values() for _, target in synset.links}
    if missing := sorted(targets - synsets.keys()):
        raise FormatError(f"The WordNet in {folder} is cut short: it lacks synset {missing[0]}.")
    return WordNet("WordNet", synsets)


def _parse(line: str) -> Synset:
    record, _, gloss = line.partition("|")
    offset, _, kind, lemma_count, *fields = record.split()
    end = 2 * int(lemma_count, 16)
    lemmas = tuple(_POSITION_MARK.sub("", lemma).replace("_", " ") for lemma in fields[:end:2])
    pointers = (fields[end + 1 + 4 * i : end + 5 + 4 * i] for i in range(int(fields[end])))
    links = [
        (_RELATIONS[symbol], _id_of(target, target_kind))
        for symbol, target, target_kind, _ in pointers
        if symbol in _RELATIONS
    ]
    name, definition = _id_of(offset, kind), _EXAMPLE.sub("", gloss).strip("; ")
    return Synset(name, name[-1], lemmas, definition, tuple(_EXAMPLE.findall(gloss)), links)


def _id_of(offset: str, kind: str) -> str:
    return f"{offset}-{'a' if kind == 's' else kind}"  # satellites are adjectives too
