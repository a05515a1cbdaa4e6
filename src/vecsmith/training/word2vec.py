"""The driver of skip-gram, CBOW and fastText."""

import math

import numpy as np

from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import frozen
from vecsmith.core.progress import Listener, Progress
from vecsmith.core.workers import Workers
from vecsmith.corpus.corpus import Corpus
from vecsmith.errors import DataError
from vecsmith.training.chunks import default_epochs, plan_chunks
from vecsmith.training.learner import Learner
from vecsmith.training.outcome import centre_of, no_pairs, require_converging, step_of
from vecsmith.training.settings import MAX_WINDOW, FastText, Prediction


def fit(corpus: Corpus, method: Prediction, workers: Workers, progress: Listener) -> Embeddings:
    vocab = corpus.frequent_words(method.min_count)
    _require_short_sentences(corpus, method)
    epochs = method.epochs or default_epochs(
        corpus.tokens, 5 if isinstance(method, FastText) else 15
    )
    learner = Learner(corpus, vocab, method, epochs, workers.threads)
    untrained = math.log(2) * learner.objective.uses.sum()  # log 2 for each yes or no

    sums, predictions, done = np.zeros(epochs), np.zeros(epochs), 0
    chunks = plan_chunks(corpus.tokens, learner.chunk_tokens, epochs, method.lr, method.seed)
    for chunk, loss, made in workers.map(learner.learn, chunks):
        require_converging(loss, untrained * made, method.lr, chunk.epoch)
        sums[chunk.epoch] += loss
        predictions[chunk.epoch] += made
        done += chunk.stop - chunk.start
        mean = sums[chunk.epoch] / max(1, predictions[chunk.epoch])
        epoch = f"{chunk.epoch + 1}/{epochs}"
        progress(Progress("Training", done, corpus.tokens * epochs, "tokens", epoch, mean))

    if not predictions.any():
        raise no_pairs(", and set --sample 0")
    losses = [float(s / made) if made else None for s, made in zip(sums, predictions, strict=True)]
    rows, parts = learner.trained_rows(), learner.parts
    del learner  # frees the output weights before the vectors are copied
    require_converging(losses[-1] or 0, untrained, method.lr, epochs - 1, final_rows=rows)
    vectors = parts.word_means(rows, method.dim) if parts else rows[:, : method.dim]
    centre = centre_of(vectors)
    subwords = parts.subwords(rows, centre) if parts else None
    lengths = {"minn": subwords.minn, "maxn": subwords.maxn} if subwords else {}
    history = [step_of(method, corpus, epochs=epochs, losses=losses, **lengths)]
    return Embeddings(
        vocab,
        frozen(vectors - centre),
        tokenizer=corpus.tokenizer,
        subwords=subwords,
        history=history,
    )


def _require_short_sentences(corpus: Corpus, method: Prediction) -> None:
    if method.window == "sentence" and (longest := np.diff(corpus.offsets).max()) > MAX_WINDOW:
        raise DataError(
            f"A line has {longest:,} tokens, and --window sentence takes at most {MAX_WINDOW:,}. "
            "Put one sentence on each line, or give --window a number."
        )
