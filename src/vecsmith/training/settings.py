"""Each training method is a frozen set of settings: the one source of defaults and of history."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from vecsmith.core.checks import (
    MAX_DIM,
    require_choice,
    require_number,
    require_positive,
    require_whole,
)
from vecsmith.errors import SettingError

Loss = Literal["ns", "hs", "nce"]
MAX_WINDOW = 10_000
MAX_NEGATIVE = 1_000
MAX_EPOCHS = 100_000


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """What the models that predict words from their neighbours have in common.

    dim: the length of a vector.
    window: the farthest context word; each position draws its reach from 1 to this.
        "sentence" takes the whole line.
    loss: negative sampling, hierarchical softmax or noise-contrastive estimation.
    negative: noise words for each example; "hs" uses none.
    sample: words with a larger share of the corpus than this are thinned out; 0 keeps all.
    min_count: rarer words get no vector.
    epochs: passes over the corpus; None gives small corpora more of them.
    lr: the starting rate, which falls linearly to nearly zero.
    """

    name: ClassVar[str]

    dim: int = 100
    window: int | Literal["sentence"] = 5
    loss: Loss = "ns"
    negative: int = 5
    sample: float = 1e-4
    min_count: int = 5
    epochs: int | None = None
    lr: float = 0.05
    seed: int = 1

    def __post_init__(self) -> None:
        require_whole("dim", self.dim, 1, MAX_DIM)
        if self.window != "sentence":
            require_whole('window, unless it is "sentence",', self.window, 1, MAX_WINDOW)
        require_choice("loss", self.loss, get_args(Loss))
        if self.negative == 0 and self.loss != "hs":
            raise SettingError('negative must be at least 1. To use no noise, set loss to "hs".')
        require_whole("negative", self.negative, 0 if self.loss == "hs" else 1, MAX_NEGATIVE)
        require_number("sample", self.sample, 0, 1)
        require_whole("min_count", self.min_count, 1)
        if self.epochs is not None:
            require_whole("epochs", self.epochs, 1, MAX_EPOCHS)
        require_positive("lr", self.lr)
        require_whole("seed", self.seed, 0)


@dataclass(frozen=True, kw_only=True)
class SkipGram(Prediction):
    """Each word of a window and its centre predict each other. The best vectors for rare words."""

    name: ClassVar[str] = "skipgram"


@dataclass(frozen=True, kw_only=True)
class CBOW(Prediction):
    """The mean of a window predicts its centre. Faster than skip-gram, and suits large corpora."""

    name: ClassVar[str] = "cbow"


Method = SkipGram | CBOW
METHODS: dict[str, type[Method]] = {method.name: method for method in get_args(Method)}
