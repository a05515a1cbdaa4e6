"""Train word vectors, align them with meaning, measure what that gained, and query them."""

from vecsmith.api import compress, evaluate, prepare, refine, save, train
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.phrases import Phrase
from vecsmith.core.progress import Progress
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
from vecsmith.evaluation.report import Report, Score
from vecsmith.formats.loading import load
from vecsmith.lexicon.finding import load_wordnet
from vecsmith.lexicon.relations import Lexicon
from vecsmith.refinement.settings import WordNetAlignment
from vecsmith.sparse import cooccurrences, one_hot, ppmi, tfidf
from vecsmith.training.settings import CBOW, PPMISVD, FastText, GloVe, SkipGram

__version__ = "0.1.0"

__all__ = [
    "CBOW",
    "PPMISVD",
    "Corpus",
    "DataError",
    "Embeddings",
    "FastText",
    "FileError",
    "FormatError",
    "GloVe",
    "Lexicon",
    "MissingFileError",
    "Phrase",
    "Progress",
    "Report",
    "ResourceError",
    "Score",
    "SettingError",
    "SkipGram",
    "Tokenizer",
    "TrainingError",
    "UnknownWordError",
    "VecsmithError",
    "VecsmithWarning",
    "Vocab",
    "WordMatrix",
    "WordNetAlignment",
    "compress",
    "cooccurrences",
    "evaluate",
    "load",
    "load_wordnet",
    "one_hot",
    "ppmi",
    "prepare",
    "refine",
    "save",
    "tfidf",
    "train",
]
