"""The driver of skip-gram and CBOW."""

import math
from dataclasses import asdict

import numpy as np

from vecsmith.core.embeddings import Embeddings
from vecsmith.core.machine import require_memory
from vecsmith.core.matrix import Floats, frozen
from vecsmith.core.progress import Listener, Progress
from vecsmith.core.workers import Workers
from vecsmith.corpus.corpus import Corpus
from vecsmith.errors import DataError, TrainingError
from vecsmith.training.chunks import plan_chunks
from vecsmith.training.learner import Learner
from vecsmith.training.settings import MAX_WINDOW, Prediction
from vecsmith.training.weights import row_floats

# An untrained model pays log 2 for each yes or no. These multiples of that mean divergence.
_HOPELESS_CHUNK, _HOPELESS_END = 100, 1.25


def fit(corpus: Corpus, method: Prediction, workers: Workers, progress: Listener) -> Embeddings:
    vocab = corpus.frequent_words(method.min_count)
    _require_feasible(corpus, len(vocab), method)
    epochs = method.epochs or default_epochs(corpus.tokens)
    learner = Learner(corpus, len(vocab), method, epochs, workers.threads)
    untrained_loss = math.log(2) * learner.objective.uses.sum()

    losses, predictions, done = np.zeros(epochs), np.zeros(epochs), 0
    chunks = plan_chunks(corpus.tokens, learner.chunk_tokens, epochs, method.lr, method.seed)
    for chunk, loss, made in workers.map(learner.learn, chunks):
        if not loss <= _HOPELESS_CHUNK * untrained_loss * made:
            raise _diverged(method, chunk.epoch)
        losses[chunk.epoch] += loss
        predictions[chunk.epoch] += made
        done += chunk.stop - chunk.start
        mean = losses[chunk.epoch] / max(1, predictions[chunk.epoch])
        epoch = f"{chunk.epoch + 1}/{epochs}"
        progress(Progress("Training", done, corpus.tokens * epochs, "tokens", epoch, mean))

    if not predictions.any():
        raise DataError(
            "No line of the corpus has two words left to learn from. Put a sentence or a document "
            "on each line; for a tiny corpus, lower --min-count and set --sample 0."
        )
    means = [
        float(loss / made) if made else None for loss, made in zip(losses, predictions, strict=True)
    ]
    inputs = learner.inputs.matrix
    del learner  # frees the output weights before the vectors are copied
    if (means[-1] or 0) > _HOPELESS_END * untrained_loss or not np.isfinite(inputs.sum()):
        raise _diverged(method, epochs - 1)
    step = {"step": "train", "method": method.name, **asdict(method), "epochs": epochs}
    step |= {"tokens": corpus.tokens, "losses": means}
    vectors = _centred(inputs[:, : method.dim])
    return Embeddings(vocab, vectors, tokenizer=corpus.tokenizer, history=[step])


def default_epochs(tokens: int) -> int:
    return int(np.clip(round(15 * (1e7 / tokens) ** 0.4), 5, 100))


def _centred(vectors: Floats) -> Floats:
    """All words drift the same way, away from the noise; without that, cosines say more."""
    return frozen(vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32))


def _require_feasible(corpus: Corpus, size: int, method: Prediction) -> None:
    if method.window == "sentence" and (longest := np.diff(corpus.offsets).max()) > MAX_WINDOW:
        raise DataError(
            f"A line has {longest:,} tokens, and --window sentence takes at most {MAX_WINDOW:,}. "
            "Put one sentence on each line, or give --window a number."
        )
    require_memory(
        2 * size * 4 * row_floats(method.dim + 1),
        f"Training {size:,} words in {method.dim:,} dimensions",
        "Lower --dim, or raise --min-count.",
    )


def _diverged(method: Prediction, epoch: int) -> TrainingError:
    return TrainingError(
        f"Training diverged in epoch {epoch + 1}: the rate {method.lr:g} is too high for this "
        "corpus. Lower --lr."
    )
