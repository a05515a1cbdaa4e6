"""Each refinement is a frozen set of settings."""

from dataclasses import dataclass
from typing import Literal, get_args

from vecsmith.core.checks import require_choice
from vecsmith.files.reading import StrPath
from vecsmith.lexicon.relations import Lexicon

AlignmentMethod = Literal["retrofit"]
Quantization = Literal["float16", "int8", "pq"]


@dataclass(frozen=True, kw_only=True)
class WordNetAlignment:
    """Draw together the words that a wordnet relates.

    wordnet: a database folder, a lexicon of the `wn` library such as "oewn:2024", or a `Lexicon`.
        None tries the usual places.
    """

    method: AlignmentMethod = "retrofit"
    wordnet: StrPath | Lexicon | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, get_args(AlignmentMethod))
