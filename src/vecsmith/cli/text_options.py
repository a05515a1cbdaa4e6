"""The options that say how text is read, for `prepare` and `train`."""

import os
from typing import Annotated, Any

import typer

from vecsmith.core.stopwords import STOPWORDS
from vecsmith.core.tokenizer import Split, Tokenizer
from vecsmith.corpus.settings import TextSettings
from vecsmith.corpus.word_lists import read_stopwords, read_user_words
from vecsmith.errors import MissingFileError


def _option(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Text", **settings)


Texts = Annotated[
    list[str],
    typer.Argument(
        metavar="TEXT...",
        help="Files, folders, or - for standard input. A line or a table row is one context.",
    ),
]
Splitting = Annotated[
    Split | None,
    _option(help="words: any script, lower case. whitespace: split only.", show_default="words"),
]
KeepCase = Annotated[bool, _option("--keep-case", help="Do not lower-case.")]
LettersOnly = Annotated[bool, _option("--letters-only", help="Drop all but letters.")]
Stopwords = Annotated[
    list[str] | None,
    _option(metavar="LANG|FILE", help="Drop these words: english, chinese or a file. Repeatable."),
]
Lemmatize = Annotated[
    str | None, _option(metavar="LANG", help="Use dictionary forms; a code such as en.")
]
UserDict = Annotated[str | None, _option(metavar="FILE", help="Terms to keep whole, one a line.")]
Phrases = Annotated[int, _option(metavar="PASSES", help="Join frequent neighbours into phrases.")]
PhraseThreshold = Annotated[
    float, _option(metavar="X", help="The least score of a phrase, up to 1; lower finds more.")
]
DEFAULTS = TextSettings()


def tokenizer_from(
    split: Split | None,
    keep_case: bool,
    letters_only: bool,
    stopwords: list[str] | None,
    lemmatize: str | None,
    user_dict: str | None,
    encoding: str | None,
) -> Tokenizer | None:
    """None if no option was given, since a prepared corpus has a tokenizer of its own."""
    if not (split or keep_case or letters_only or stopwords or lemmatize or user_dict):
        return None
    dropped = [word for source in stopwords or () for word in _stopwords(source, encoding)]
    terms = read_user_words(user_dict, encoding) if user_dict else ()
    return Tokenizer(split or "words", keep_case, letters_only, dropped, lemmatize, terms)


def _stopwords(source: str, encoding: str | None) -> list[str]:
    if source.lower() in STOPWORDS:
        return list(STOPWORDS[source.lower()])
    if not os.path.exists(source):
        raise MissingFileError(f"--stopwords takes english, chinese or a file, and not {source}.")
    return read_stopwords(source, encoding)
