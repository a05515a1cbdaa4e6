from pathlib import Path
from typing import Annotated

import typer

from vecsmith import api
from vecsmith.cli import options
from vecsmith.cli import text_options as text
from vecsmith.cli.output import mention
from vecsmith.cli.progress import progress_bar
from vecsmith.core.display import counted
from vecsmith.files.writing import check_output


def prepare(
    texts: text.Texts,
    output: options.Output,
    tokenizer: text.Splitting = None,
    keep_case: text.KeepCase = False,
    letters_only: text.LettersOnly = False,
    stopwords: text.Stopwords = None,
    lemmatize: text.Lemmatize = None,
    user_dict: text.UserDict = None,
    phrases: text.Phrases = text.DEFAULTS.phrases,
    phrase_threshold: text.PhraseThreshold = text.DEFAULTS.phrase_threshold,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    max_vocab: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Keep only the most frequent words.", show_default="2,000,000"
        ),
    ] = None,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Encode text once, to train on it many times."""
    options.refuse_to_replace(output, texts)
    check_output(output, overwrite=force)
    with progress_bar() as progress:
        corpus = api.prepare(
            list(map(Path, texts)),
            text.tokenizer_from(
                tokenizer, keep_case, letters_only, stopwords, lemmatize, user_dict, encoding
            ),
            phrases=phrases,
            phrase_threshold=phrase_threshold,
            text_column=text_column,
            encoding=encoding,
            max_vocab=max_vocab,
            threads=threads,
            progress=progress,
        )
        api.save(corpus, output)
    sizes = counted(corpus.tokens, "token"), counted(len(corpus.vocab), "distinct word")
    mention(f"Saved {output}: {', '.join(sizes)}.")
