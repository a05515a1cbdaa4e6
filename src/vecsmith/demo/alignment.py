"""Train on WordNet's definitions, align with most of its relations, and test on the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vecsmith import api
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import row_blocks
from vecsmith.core.progress import Listener, Progress
from vecsmith.core.ranking import cosines
from vecsmith.errors import DataError
from vecsmith.lexicon.wordnet import WordNet
from vecsmith.refinement.settings import WordNetAlignment

NEAREST = 10
HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class AlignmentResult:
    trained: Embeddings
    aligned: Embeddings
    held_out_pairs: int
    found_before: float  # the share of held-out synonyms among each other's nearest words
    found_after: float


def train_and_align(wordnet: WordNet, progress: Listener) -> AlignmentResult:
    entries = (
        " ".join((*synset.lemmas, synset.definition, *synset.examples))
        for synset in wordnet.synsets.values()
    )
    trained = api.train(entries, progress=progress)

    lexicon = wordnet.lexicon()
    synonyms = np.unique(np.sort(lexicon.rows_in(trained, "synonym"), axis=1), axis=0)
    if not len(synonyms):
        raise DataError(f"{wordnet.name} has too few definitions to learn its synonyms from.")
    held_out = np.random.default_rng(0).permutation(synonyms)[
        : max(1, int(len(synonyms) * HELD_OUT_SHARE))
    ]
    rest = lexicon.without((trained.words[a], trained.words[b]) for a, b in held_out)
    aligned = api.refine(trained, WordNetAlignment(wordnet=rest), progress=progress)

    progress(Progress("Scoring", 0, None, ""))
    before, after = (_share_found(model, held_out) for model in (trained, aligned))
    return AlignmentResult(trained, aligned, len(held_out), before, after)


def _share_found(model: Embeddings, pairs: NDArray[np.int64]) -> float:
    pairs, found = np.concatenate([pairs, pairs[:, ::-1]]), 0
    for block in row_blocks(len(pairs), len(model)):
        words, partners = pairs[block].T
        scores = cosines(model.matrix, model.norms, model.matrix[words])
        as_near = (scores >= scores[np.arange(len(words)), partners][:, None]).sum(axis=1)
        found += int((as_near <= NEAREST + 1).sum())  # the word itself is one of them
    return found / len(pairs)
