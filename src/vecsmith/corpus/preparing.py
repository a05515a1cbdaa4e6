"""From anything that holds text to a `Corpus`."""

import os
from dataclasses import replace
from typing import Any

from vecsmith.core.progress import Listener
from vecsmith.core.tokenizer import Tokenizer
from vecsmith.core.workers import Workers
from vecsmith.corpus.corpus import Corpus
from vecsmith.corpus.encoding import encode_text, encode_token_lists
from vecsmith.corpus.phrases import learn_phrases
from vecsmith.corpus.settings import TextSettings
from vecsmith.corpus.sources import TextReader, identify, list_files
from vecsmith.corpus.storage import is_prepared, read_corpus
from vecsmith.errors import SettingError


def prepare_corpus(
    source: Any,
    text: TextSettings,
    workers: Workers,
    progress: Listener,
    usual: Tokenizer | None = None,
) -> Corpus:
    """`usual` cuts raw text for which `text` names no tokenizer."""
    if isinstance(source, Corpus):
        return _as_prepared(source, text)
    kind, items = identify(source)
    default = Tokenizer("whitespace") if kind == "token lists" else usual or Tokenizer()
    tokenizer = replace(text.tokenizer or default, phrases=())
    reader = TextReader(tokenizer, text.encoding, text.text_column)
    if kind == "paths":
        files = list_files(items)
        if len(files) == 1 and os.path.isfile(files[0]) and is_prepared(files[0]):
            return _as_prepared(read_corpus(files[0]), text)
        corpus = encode_text(reader.from_files(files), tokenizer, progress)
    elif kind == "texts":
        corpus = encode_text(reader.from_texts(items), tokenizer, progress)
    else:
        corpus = encode_token_lists(items, tokenizer, progress)
    return learn_phrases(corpus, text.phrases, text.phrase_threshold, workers, progress)


def _as_prepared(corpus: Corpus, text: TextSettings) -> Corpus:
    if text not in (TextSettings(), TextSettings(tokenizer=corpus.tokenizer)):
        raise SettingError(
            "This corpus is prepared already, so its text options cannot change. "
            "Leave them out, or prepare it again from the text."
        )
    return corpus
