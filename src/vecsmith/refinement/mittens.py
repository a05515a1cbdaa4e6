"""FE: Mittens (Dingwall and Potts, 2018), on sparse counts and GloVe's kernel.

It minimises GloVe's objective on the domain's text plus mu * |w + c - r|**2 for each word that
has a pretrained vector r. Each pass over the pairs is followed by an exact step on that penalty.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.categories.rows import Example, Examples
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import Floats, row_blocks
from vecsmith.core.phrases import PhraseJoiner
from vecsmith.core.progress import Listener
from vecsmith.core.vocab import Vocab
from vecsmith.core.workers import Workers
from vecsmith.corpus.corpus import Corpus
from vecsmith.corpus.preparing import prepare_corpus
from vecsmith.corpus.settings import TextSettings
from vecsmith.errors import DataError
from vecsmith.refinement.results import refined
from vecsmith.refinement.settings import Mittens
from vecsmith.training import glove
from vecsmith.training.outcome import require_converging
from vecsmith.training.weights import used_floats

_USUAL_STEPS = 5 * 10**7  # so that a small text gets many epochs, and a large one few


class Fitted(NamedTuple):
    weights: glove.Weights
    losses: list[float]  # the whole objective, as the pairs of each epoch met it


def domain_corpus(model: Embeddings, text: Any, workers: Workers, progress: Listener) -> Corpus:
    """The text, cut as the model cuts it. A keyword that its text lacks goes before it."""
    if isinstance(text, Examples):
        text = [model.tokenize(_with_keyword(row)) for row in text]
        return prepare_corpus(text, TextSettings(), workers, progress)
    corpus = prepare_corpus(text, TextSettings(), workers, progress, usual=model.tokenizer)
    if not model.tokenizer.phrases or corpus.tokenizer.phrases:
        return corpus
    join = PhraseJoiner(model.tokenizer.phrases)
    lines = (join(corpus.line(number)) for number in range(corpus.lines))
    return prepare_corpus(lines, TextSettings(), workers, progress)


def _with_keyword(row: Example) -> str:
    return row.text if row.keyword.lower() in row.text.lower() else f"{row.keyword} {row.text}"


def refine_mittens(
    model: Embeddings, corpus: Corpus, settings: Mittens, workers: Workers, progress: Listener
) -> Embeddings:
    domain = corpus.frequent_words(settings.min_count)
    rows = np.array([model.vocab.rows.get(word, -1) for word in domain])
    if not (is_known := rows >= 0).any():
        raise DataError(
            "The model has none of the text's frequent words, so nothing ties them together. "
            "Check that both have the same language, or use: vecsmith train"
        )
    fitted = fit_mittens(
        corpus, is_known, model.matrix[rows[is_known]], settings, workers, progress
    )
    tuned, losses = fitted.weights.vectors, fitted.losses
    del fitted

    new = np.flatnonzero(~is_known)
    vectors = np.concatenate([model.vectors, tuned[new]])
    vectors[rows[is_known]] = tuned[is_known]
    counts = model.vocab.counts
    vocab = Vocab(
        (*model.words, *(domain.words[word] for word in new)),
        None if counts is None else np.append(counts, corpus.counts[new]),
    )
    measured = {"epochs": len(losses), "tokens": corpus.tokens, "losses": losses}
    measured |= {"words_tuned": int(is_known.sum()), "words_added": len(new)}
    return refined(model, vectors, settings, measured, vocab=vocab, subwords=model.subwords)


def fit_mittens(
    corpus: Corpus,
    is_known: NDArray[np.bool_],
    anchors: Floats,
    settings: Mittens,
    workers: Workers,
    progress: Listener,
) -> Fitted:
    """Train the corpus's first len(is_known) words; `anchors` has a row for each known one."""
    size, dim, rng = len(is_known), anchors.shape[1], np.random.default_rng(settings.seed)
    blocks = glove.count_blocks(
        corpus, size, settings.window, settings.x_max, rng, workers, progress
    )
    weights, known = glove.first_weights(size, dim, rng), np.flatnonzero(is_known)
    for side in weights[:2]:
        side[known, :dim] = anchors / 2
    # A step of lr * |c|**2 past 1 would overshoot, which models with long vectors would take.
    lr = min(settings.lr, 4 / max(float(np.quantile((anchors**2).sum(axis=1), 0.99)), 1e-9))
    epochs = settings.epochs or int(np.clip(_USUAL_STEPS // len(blocks.pairs), 5, 100))

    # The biases go first, or the vectors would be bent to make up for them.
    blocks = blocks._replace(untrained_loss=np.inf)
    start = glove.run_epoch(weights, blocks, 0, rng, workers, progress, 0, epochs)
    blocks = blocks._replace(untrained_loss=max(start, 1e-3))

    losses = []
    for epoch in range(epochs):
        loss = glove.run_epoch(weights, blocks, lr, rng, workers, progress, epoch, epochs)
        losses.append(
            loss * len(blocks.pairs) + _pull_back(weights, known, anchors, settings.mu, lr)
        )
    require_converging(loss, blocks.untrained_loss, lr, epochs - 1, final_rows=weights.words)
    return Fitted(weights, losses)


def _pull_back(
    weights: glove.Weights, known: NDArray[np.intp], anchors: Floats, mu: float, lr: float
) -> float:
    """Take an implicit step on the penalty, which no mu can overshoot; return the penalty."""
    dim, penalty = weights.dim, 0.0
    for block in row_blocks(len(known), 4 * dim):
        rows = known[block]
        rates = [
            2 * mu * lr / np.sqrt(side[rows, used_floats(dim) + 1, None]) for side in weights[:2]
        ]
        gaps = weights.words[rows, :dim] + weights.contexts[rows, :dim] - anchors[block]
        gaps /= 1 + rates[0] + rates[1]
        for side, rate in zip(weights[:2], rates, strict=True):
            side[rows, :dim] -= rate * gaps
        penalty += mu * float((gaps**2).sum(dtype=np.float64))
    return penalty
