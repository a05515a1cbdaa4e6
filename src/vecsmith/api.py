"""The verbs of the library. Each picks an implementation, and imports it only when called."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from vecsmith.categories.rows import Rows, read_labelled, read_unlabelled
from vecsmith.core.checks import require_choice, require_whole
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.extras import require_extra
from vecsmith.core.machine import thread_count
from vecsmith.core.progress import Listener, ignore
from vecsmith.core.tokenizer import Tokenizer
from vecsmith.core.workers import Workers
from vecsmith.corpus.corpus import Corpus
from vecsmith.corpus.settings import TextSettings
from vecsmith.corpus.storage import write_corpus
from vecsmith.errors import SettingError, warn
from vecsmith.evaluation.analogies import Rule, score_analogies
from vecsmith.evaluation.comparison import LISTED_AMONG, Comparison, compare_models
from vecsmith.evaluation.datasets import read_analogies, read_ratings
from vecsmith.evaluation.report import Report
from vecsmith.evaluation.similarity import score_similarity
from vecsmith.files.reading import StrPath
from vecsmith.formats.saving import Format, write_model
from vecsmith.lexicon.finding import load_lexicon, load_wordnet
from vecsmith.lexicon.relations import Lexicon
from vecsmith.lexicon.wordnet import WordNet
from vecsmith.refinement.settings import Geometric, Mittens, Neural, Quantization, Refinement
from vecsmith.training.options import RunOptions
from vecsmith.training.settings import NNLM, SENNA, ELMo, Method, SkipGram

if TYPE_CHECKING:
    from vecsmith.neural.contextual import Contextual

Text = StrPath | Corpus | Iterable[StrPath] | Iterable[Iterable[str]]
Paths = StrPath | Sequence[StrPath]
Models = Embeddings | Sequence[Embeddings] | Mapping[str, Embeddings]
ANALOGY_WORDS = 30_000


def prepare(
    text: Text,
    tokenizer: Tokenizer | None = None,
    *,
    phrases: int = TextSettings.phrases,
    phrase_threshold: float = TextSettings.phrase_threshold,
    text_column: str | None = None,
    encoding: str | None = None,
    max_vocab: int | None = None,
    threads: int | None = None,
    progress: Listener = ignore,
) -> Corpus:
    """Encode text once, for any number of training runs.

    `text` is a file, a folder, "-" for standard input, several of those, a prepared corpus, or an
    iterable of texts or of token lists. Token lists are taken as they are, unless a tokenizer
    asks for lower case, stop words or lemmas. `phrases` is the number of passes that join words.
    `max_vocab` keeps only that many of the most frequent words.
    """
    settings = TextSettings(tokenizer, phrases, phrase_threshold, text_column, encoding, max_vocab)
    corpus = read_text(text, settings, threads, progress)
    if max_vocab is None:
        return corpus
    from vecsmith.corpus.builder import keep_words

    return keep_words(corpus, np.arange(len(corpus.vocab)) < max_vocab)


def read_text(
    text: Text,
    settings: TextSettings,
    threads: int | None,
    progress: Listener,
    like: Embeddings | None = None,
) -> Corpus:
    """Unless the settings name a tokenizer, text is cut as the model `like` cuts it."""
    with Workers(threads) as workers:
        from vecsmith.corpus.preparing import prepare_corpus

        return prepare_corpus(text, settings, workers, progress, like.tokenizer if like else None)


def train(
    text: Text,
    method: Method | None = None,
    *,
    tokenizer: Tokenizer | None = None,
    init: Embeddings | None = None,
    freeze: bool = False,
    checkpoint: StrPath | None = None,
    resume: bool = False,
    ray: str | None = None,
    workers: int | None = None,
    threads: int | None = None,
    progress: Listener = ignore,
) -> Embeddings:
    """Learn vectors from anything that `prepare` takes; by default with `SkipGram()`.

    init: a model to continue from. Its words stay, and with `freeze` so do their vectors.
    checkpoint: a folder in which to save the run as it goes; `resume` goes on from there.
    ray: "local" or a cluster's address, on which to train with this many `workers`.
    threads: all usable cores unless given. One thread and one seed give the same vectors.
    """
    method = SkipGram() if method is None else method
    if not isinstance(method, Method):
        raise SettingError(f"method must be settings such as SkipGram(dim=200), not {method!r}.")
    settings = TextSettings(tokenizer, max_vocab=method.max_vocab)
    options = RunOptions(init, freeze, checkpoint, resume, ray, workers)
    return train_on(
        lambda: read_text(text, settings, threads, progress, init),
        method,
        options,
        threads,
        progress,
    )


def train_on(
    read: Callable[[], Corpus],
    method: Method,
    options: RunOptions,
    threads: int | None,
    progress: Listener,
) -> Embeddings:
    """`read` is called once all else is known to be in order, since it may take long."""
    options.check(method)
    if isinstance(method, NNLM | SENNA | ELMo):
        require_extra("neural", f"--method {method.name}", "torch")
    if options.init is not None:
        from vecsmith.training.continuing import fitted_to

        _require_models([options.init])
        method = fitted_to(options.init, method)
    from vecsmith.launching import Launch

    with ExitStack() as stack:
        return Launch(stack, options, threads, progress).fit(read(), method)


def refine(
    vectors: Embeddings,
    method: Refinement,
    *,
    threads: int | None = None,
    progress: Listener = ignore,
) -> Embeddings:
    """A new model, moved as `method` says. It has the same words in the same order.

    `Mittens` adds the domain's new words after them.
    """
    _require_models([vectors])
    if not isinstance(method, Refinement):
        raise SettingError(f"method must be settings such as WordNetAlignment(), not {method!r}.")
    _note_lost_network(vectors)
    with Workers(threads) as workers:
        if isinstance(method, Neural):
            from vecsmith.refinement.neural import refine_neural

            return refine_neural(vectors, read_labelled(method.labelled), method, progress)
        if isinstance(method, Geometric):
            from vecsmith.refinement.geometric import refine_geometric

            return refine_geometric(
                vectors, read_labelled(method.labelled), method, workers, progress
            )
        if isinstance(method, Mittens):
            from vecsmith.refinement.mittens import domain_corpus, refine_mittens

            corpus = domain_corpus(vectors, method.text, workers, progress)
            return refine_mittens(vectors, corpus, method, workers, progress)
        from vecsmith.refinement.wordnet.alignment import align

        return align(vectors, method, workers.threads, progress)


def rank_labels(
    vectors: Embeddings,
    texts: Rows,
    *,
    train: Rows | None = None,
    categories: Sequence[str] | None = None,
    top: int = 3,
) -> list[list[tuple[str, float]]]:
    """For each text, the `top` nearest labels with their cosines; none if no word is known.

    `texts` is a file, texts, or (text, keyword) pairs. The labels are those of the labelled rows
    `train`, or the names `categories`, or else those that a refined model carries.
    """
    _require_models([vectors])
    require_whole("top", top, 1)
    from vecsmith.categories import classifying

    rows, examples = read_unlabelled(texts), None if train is None else read_labelled(train)
    prototypes = classifying.prototypes_for(vectors, rows, examples, categories)
    return classifying.rank_labels(vectors, prototypes, rows, top)


def classify(
    vectors: Embeddings,
    texts: Rows,
    *,
    train: Rows | None = None,
    categories: Sequence[str] | None = None,
) -> list[str | None]:
    """The first label of `rank_labels` for each text, or None."""
    ranked = rank_labels(vectors, texts, train=train, categories=categories, top=1)
    return [labels[0][0] if labels else None for labels in ranked]


def compress(
    vectors: Embeddings,
    *,
    dim: int | None = None,
    quantize: Quantization | None = None,
    progress: Listener = ignore,
) -> Embeddings:
    """A smaller model: reduced to `dim` dimensions by PCA, then quantised."""
    _require_models([vectors])
    if dim is not None:
        require_whole("dim", dim, 1)
    if quantize is not None or dim is None:
        require_choice("quantize", quantize, get_args(Quantization))
    _note_lost_network(vectors)
    from vecsmith.refinement import compression

    return compression.compress(vectors, dim, quantize, progress)


def evaluate(
    models: Models,
    *,
    similarity: Paths = (),
    analogies: Paths = (),
    entailment: Paths = (),
    wordnet: StrPath | WordNet | None = None,
    relations: StrPath | Lexicon | None = None,
    labelled: Rows | None = None,
    train: Rows | None = None,
    top: int = 3,
    analogy_words: int | None = ANALOGY_WORDS,
    analogy_rule: Rule = "3cosadd",
    encoding: str | None = None,
    progress: Listener = ignore,
) -> Report:
    """Score one model, or several on the items that all of them cover. A dict names them.

    `similarity`, `analogies` and `entailment` are test files. Analogies are asked and answered
    among each model's first `analogy_words` words, or all of them for None. `labelled` rows are
    classified by the centroids of `train`, else by a model's prototypes, else by the centroids of
    the others. A `wordnet` joins the ratings as a baseline. Its synonyms are scored against its
    antonyms, as are those of `relations`.
    """
    named = named_models(models)
    require_choice("analogy_rule", analogy_rule, get_args(Rule))
    if analogy_words is not None:
        require_whole("analogy_words", analogy_words, 4)
    ratings = [
        (name, read_ratings(path, encoding), is_entailment)
        for paths, is_entailment in ((similarity, False), (entailment, True))
        for name, path in short_names(paths).items()
    ]
    questions = {
        name: read_analogies(path, encoding) for name, path in short_names(analogies).items()
    }
    if labelled is None and (
        train is not None or not (ratings or questions or wordnet or relations)
    ):
        raise SettingError(
            "Name a test: --similarity, --analogies, --entailment, --wordnet, --relations, "
            "--tagged, or --labelled (which --train needs)."
        )
    require_whole("top", top, 1)
    if isinstance(wordnet, str | os.PathLike):
        wordnet = load_wordnet(wordnet, encoding=encoding)
    scores = []
    for test, pairs, is_entailment in ratings:
        scores += score_similarity(test, pairs, named, wordnet, entailment=is_entailment)
    lexicons = [wordnet.lexicon()] if wordnet else []
    for lexicon in lexicons + ([load_lexicon(None, relations)] if relations else []):
        from vecsmith.evaluation.antonyms import score_antonyms

        scores += score_antonyms(lexicon, named)
    for test, asked in questions.items():
        scores += score_analogies(test, asked, named, analogy_words, analogy_rule, progress)
    if labelled is not None:
        from vecsmith.evaluation.labelled import score_labelled

        examples = None if train is None else read_labelled(train, encoding=encoding)
        scores += score_labelled(named, read_labelled(labelled, encoding=encoding), examples, top)
    return Report(tuple(scores))


def load_contextual(
    source: StrPath | Embeddings, *, layer: int | None = None, progress: Listener = ignore
) -> "Contextual":
    """An ELMo, as trained or from its file; or BERT and its kin, from a folder or Hugging Face.

    No code of the model's own is run. `layer` counts from 0, the input, or back from -1.
    """
    is_elmo = isinstance(source, Embeddings) or os.path.isfile(source)
    require_extra("neural", "context", "torch", *([] if is_elmo else ["transformers"]))
    from vecsmith.neural.contextual import Contextual

    return Contextual(source, layer, progress)


def evaluate_tagging(
    models: Models,
    tagged: StrPath,
    train: StrPath | None = None,
    *,
    seeds: int = 3,
    tag_column: int | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: Listener = ignore,
) -> Report:
    """Train a small tagger from random, frozen and fine-tuned vectors, and score it on `tagged`.

    Both are CoNLL files. Without `train`, 30% of `tagged` is held out.
    """
    named = named_models(models)
    require_whole("seeds", seeds, 1, 100)
    require_extra("neural", "--tagged", "torch")
    from vecsmith.evaluation.tagged import read_split
    from vecsmith.neural.tagger import score_tagged

    sides = read_split(tagged, train, tag_column, encoding)
    return Report(
        tuple(
            score_tagged(Path(tagged).name, *sides, named, seeds, thread_count(threads), progress)
        )
    )


def compare(
    first: Embeddings, second: Embeddings, *, top: int = 10, among: int | None = LISTED_AMONG
) -> Comparison:
    """Rotate `second` onto `first`, and find the `top` words that changed most.

    They are taken from the `among` most frequent words that both have, or from all for None.
    """
    _require_models([first, second])
    require_whole("top", top, 1)
    if among is not None:
        require_whole("among", among, 1)
    return compare_models(first, second, top, among)


def save(item: Embeddings | Corpus, path: StrPath, format: Format | None = None) -> None:
    """Write a model or a prepared corpus. An earlier file is replaced only by a complete one.

    Without `format`, a model takes the one that the suffix names, else the native one.
    """
    if isinstance(item, Corpus) and format in (None, "native"):
        write_corpus(item, path)
    else:
        _require_models([item])
        assert isinstance(item, Embeddings)
        write_model(item, path, format)


def short_names(paths: Paths) -> dict[str, StrPath]:
    """Each path under its file name, or under all of it where two share a name."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    by_name: dict[str, StrPath] = {Path(path).name: path for path in listed}
    return by_name if len(by_name) == len(listed) else {os.fspath(path): path for path in listed}


def named_models(models: Models) -> dict[str, Embeddings]:
    if not isinstance(models, Mapping):
        listed: list[Any] = list(models) if isinstance(models, list | tuple) else [models]
        models = {f"model {number}": model for number, model in enumerate(listed, 1)}
    _require_models(list(models.values()) or [None])
    return dict(models)


def _note_lost_network(model: Embeddings) -> None:
    if model.network:
        warn("The result has ELMo's static vectors alone, and not its network.")


def _require_models(models: Iterable[object]) -> None:
    for model in models:
        if not isinstance(model, Embeddings):
            raise SettingError(
                f"Expected Embeddings, such as load(path) returns, not {model!r:.80}."
            )
