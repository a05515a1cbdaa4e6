"""Train word vectors, align them with meaning, measure what that gained, and query them."""

from vecsmith.api import (
    classify,
    compare,
    compress,
    evaluate,
    prepare,
    rank_labels,
    refine,
    save,
    train,
)
from vecsmith.categories.rows import Examples, read_labelled
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.phrases import Phrase
from vecsmith.core.progress import Progress
from vecsmith.core.prototypes import Prototypes
from vecsmith.core.tokenizer import Tokenizer
from vecsmith.core.vocab import Vocab
from vecsmith.core.word_matrix import WordMatrix
from vecsmith.corpus.corpus import Corpus
from vecsmith.errors import (
    DataError,
    FileError,
    FormatError,
    MissingFileError,
    ResourceError,
    SettingError,
    TrainingError,
    UnknownWordError,
    VecsmithError,
    VecsmithWarning,
)
from vecsmith.evaluation.comparison import Comparison
from vecsmith.evaluation.report import Report, Score
from vecsmith.formats.loading import load
from vecsmith.lexicon.finding import load_wordnet
from vecsmith.lexicon.relations import Lexicon
from vecsmith.lexicon.tables import read_relations
from vecsmith.lexicon.wordnet import WordNet
from vecsmith.refinement.settings import Geometric, Mittens, Neural, WordNetAlignment
from vecsmith.sparse import cooccurrences, one_hot, ppmi, tfidf
from vecsmith.studies.results import Study
from vecsmith.studies.study import study
from vecsmith.training.settings import CBOW, PPMISVD, FastText, GloVe, SkipGram

__version__ = "0.1.0"

__all__ = [
    "CBOW",
    "PPMISVD",
    "Comparison",
    "Corpus",
    "DataError",
    "Embeddings",
    "Examples",
    "FastText",
    "FileError",
    "FormatError",
    "Geometric",
    "GloVe",
    "Lexicon",
    "MissingFileError",
    "Mittens",
    "Neural",
    "Phrase",
    "Progress",
    "Prototypes",
    "Report",
    "ResourceError",
    "Score",
    "SettingError",
    "SkipGram",
    "Study",
    "Tokenizer",
    "TrainingError",
    "UnknownWordError",
    "VecsmithError",
    "VecsmithWarning",
    "Vocab",
    "WordMatrix",
    "WordNet",
    "WordNetAlignment",
    "classify",
    "compare",
    "compress",
    "cooccurrences",
    "evaluate",
    "load",
    "load_wordnet",
    "one_hot",
    "ppmi",
    "prepare",
    "rank_labels",
    "read_labelled",
    "read_relations",
    "refine",
    "save",
    "study",
    "tfidf",
    "train",
]
