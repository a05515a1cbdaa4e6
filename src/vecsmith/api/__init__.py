"""The verbs of the library. Each picks an implementation, and imports it only when called."""

from vecsmith.api.contextual import load_contextual
from vecsmith.api.labelling import classify, rank_labels
from vecsmith.api.learning import prepare, train
from vecsmith.api.pictures import plot_neighbours, plot_texts, plot_words
from vecsmith.api.refining import compress, refine
from vecsmith.api.saving import save
from vecsmith.api.scoring import compare, evaluate, evaluate_tagging
from vecsmith.api.sparse import cooccurrences, one_hot, ppmi, tfidf

__all__ = [
    "classify",
    "compare",
    "compress",
    "cooccurrences",
    "evaluate",
    "evaluate_tagging",
    "load_contextual",
    "one_hot",
    "plot_neighbours",
    "plot_texts",
    "plot_words",
    "ppmi",
    "prepare",
    "rank_labels",
    "refine",
    "save",
    "tfidf",
    "train",
]
