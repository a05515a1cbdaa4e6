"""Aligning a model with a wordnet."""

import numpy as np

from vecsmith.core.display import some_of
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import divide_or_zero, unit
from vecsmith.core.progress import Listener, Progress
from vecsmith.errors import DataError
from vecsmith.lexicon.finding import load_wordnet
from vecsmith.lexicon.relations import Lexicon
from vecsmith.refinement.results import refined
from vecsmith.refinement.retrofit import retrofit
from vecsmith.refinement.settings import WordNetAlignment


def align(model: Embeddings, settings: WordNetAlignment, progress: Listener) -> Embeddings:
    progress(Progress("Reading the wordnet", 0, None, ""))
    source = settings.wordnet
    lexicon = source if isinstance(source, Lexicon) else load_wordnet(source).lexicon()
    progress(Progress("Aligning", 0, None, ""))
    pairs = lexicon.rows_in(model, "synonym", "hypernym")
    if not len(pairs):
        raise DataError(
            f"{lexicon.name} relates no two words of this model, whose words are like "
            f"{some_of(model.words)}. Check that both have the same language and letter case."
        )
    linked, places = np.unique(pairs, return_inverse=True)
    vectors = divide_or_zero(model.vectors, model.norms[:, None])
    vectors[linked] = unit(retrofit(vectors[linked], places.reshape(pairs.shape)))

    measured = {"lexicon": lexicon.name, "pairs": len(pairs), "words_covered": len(linked)}
    return refined(model, vectors, settings, measured)
