"""Train word vectors, align them with meaning, measure what that gained, and query them."""

from vecsmith.api import evaluate, prepare, refine, save, train
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.phrases import Phrase
from vecsmith.core.progress import Progress
from vecsmith.core.tokenizer import Tokenizer
from vecsmith.core.vocab import Vocab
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
from vecsmith.training.settings import CBOW, SkipGram

__version__ = "0.1.0"

__all__ = [
    "CBOW",
    "Corpus",
    "DataError",
    "Embeddings",
    "FileError",
    "FormatError",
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
    "WordNetAlignment",
    "evaluate",
    "load",
    "load_wordnet",
    "prepare",
    "refine",
    "save",
    "train",
]
