"""The driver of GloVe.

Words are dealt into groups, and pairs into a block for each two groups, small enough for the
cache. The blocks of one round share no row, so threads need no locks and cannot change the result.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import Floats, frozen
from vecsmith.core.progress import Listener, Progress
from vecsmith.core.workers import Workers
from vecsmith.corpus.cooccurrence import SparseRows, count_neighbours, distance_weights
from vecsmith.corpus.corpus import Corpus
from vecsmith.corpus.settings import DEFAULT_MEMORY
from vecsmith.files.scratch import ScratchArray, release
from vecsmith.kernels.glove import EXTRA_FLOATS, PAIR, deal_pairs, train_blocks
from vecsmith.training.chunks import default_epochs
from vecsmith.training.outcome import centre_of, no_pairs, require_converging, step_of
from vecsmith.training.settings import GloVe
from vecsmith.training.weights import random_rows, require_room, row_floats, used_floats

_GROUP_WORDS = 512
_MOST_GROUPS = 1023
_PAIRS_WORTH_A_THREAD = 10_000
_FLOATS_PER_JOB = 3 * 10**8  # about a tenth of a second
_ROUNDS_BETWEEN_RELEASES = 16


class Blocks(NamedTuple):
    """Words of group g with contexts of group h are pairs[starts[g, h]:starts[g, h + 1]]."""

    pairs: NDArray[Any]
    starts: NDArray[np.int64]
    untrained_loss: float

    def round(self, shift: int) -> NDArray[np.int64]:
        """The start and stop of each block whose contexts are `shift` groups after its words."""
        groups = np.arange(len(self.starts))
        partners = (groups + shift) % len(groups)
        return np.stack([self.starts[groups, partners], self.starts[groups, partners + 1]], axis=1)


class Weights(NamedTuple):
    words: Floats
    contexts: Floats
    dim: int

    @property
    def vectors(self) -> Floats:
        return self.words[:, : self.dim] + self.contexts[:, : self.dim]


def fit(corpus: Corpus, method: GloVe, workers: Workers, progress: Listener) -> Embeddings:
    vocab, rng = corpus.frequent_words(method.min_count), np.random.default_rng(method.seed)
    weights = first_weights(len(vocab), method.dim, rng)
    blocks = count_blocks(corpus, len(vocab), method.window, method.x_max, rng, workers, progress)
    epochs, losses = method.epochs or 2 * default_epochs(corpus.tokens), []
    for epoch in range(epochs):
        losses.append(run_epoch(weights, blocks, method.lr, rng, workers, progress, epoch, epochs))

    vectors = weights.vectors
    require_converging(losses[-1], blocks.untrained_loss, method.lr, epochs - 1, final_rows=vectors)
    vectors -= centre_of(vectors)
    step = step_of(method, corpus, epochs=epochs, pairs=len(blocks.pairs), losses=losses)
    return Embeddings(vocab, frozen(vectors), tokenizer=corpus.tokenizer, history=[step])


def first_weights(size: int, dim: int, rng: np.random.Generator) -> Weights:
    width = used_floats(dim)
    require_room(3 * size * row_floats(width + EXTRA_FLOATS), size, dim)
    sides = [random_rows(size, dim, 0.5 / dim, rng, width + EXTRA_FLOATS) for _ in range(2)]
    for side in sides:
        side[:, width + 1 : width + EXTRA_FLOATS] = 1  # AdaGrad's sums
    return Weights(sides[0], sides[1], dim)


def count_blocks(
    corpus: Corpus,
    size: int,
    window: int,
    x_max: float,
    rng: np.random.Generator,
    workers: Workers,
    progress: Listener,
) -> Blocks:
    weights = distance_weights(window, "harmonic")
    counts = count_neighbours(corpus, size, weights, weights, workers, progress)
    if not len(counts.values):
        raise no_pairs()
    groups = min(size // _GROUP_WORDS, _MOST_GROUPS) | 1  # an even stride would crowd cache sets
    pairs, starts, loss = ScratchArray(PAIR), [], 0.0
    seeds = rng.integers(2**63, size=groups).tolist()
    for dealt, bounds, part in workers.map(partial(_deal, counts, x_max, seeds), range(groups)):
        starts.append(bounds + len(pairs))
        pairs.append(dealt)
        loss += part
        progress(Progress("Shuffling", len(pairs), len(counts.values), "pairs"))
    # Where every count is 1 the logarithms are 0, and the bar for divergence must not be.
    return Blocks(pairs.mapped(), np.array(starts), max(loss / len(pairs), 1e-3))


def _deal(
    counts: SparseRows, x_max: float, seeds: list[int], group: int
) -> tuple[NDArray[Any], NDArray[np.int64], float]:
    pairs = np.empty(np.diff(counts.bounds)[group :: len(seeds)].sum(), PAIR)
    starts = np.zeros(len(seeds) + 2, np.int64)
    loss = deal_pairs(*counts, group, float(x_max), seeds[group], starts, pairs)
    release(counts.columns)
    release(counts.values)
    return pairs, starts[:-1], loss


def run_epoch(
    weights: Weights,
    blocks: Blocks,
    lr: float,
    rng: np.random.Generator,
    workers: Workers,
    progress: Listener,
    epoch: int,
    epochs: int,
) -> float:
    """One pass over all pairs. Returns their mean loss."""
    width = used_floats(weights.dim)

    def train(spans: NDArray[np.int64]) -> NDArray[np.float64]:
        losses, rows = np.empty(len(spans)), weights[:2]
        train_blocks(*rows, 4 * width, weights.dim, float(lr), blocks.pairs, spans, losses)
        return losses

    loss, done, total = 0.0, 0, len(blocks.pairs)
    for number, shift in enumerate(rng.permutation(len(blocks.starts))):
        spans = blocks.round(shift)
        ends = np.cumsum(spans[:, 1] - spans[:, 0])
        size = int(ends[-1])
        jobs = max(
            min(workers.threads, size // _PAIRS_WORTH_A_THREAD), 1 + size * width // _FLOATS_PER_JOB
        )
        cuts = np.searchsorted(ends, np.arange(1, jobs) * size / jobs)
        loss += float(np.concatenate(list(workers.map(train, np.split(spans, cuts)))).sum())
        done += size
        require_converging(loss, blocks.untrained_loss * total, lr, epoch)
        if number % _ROUNDS_BETWEEN_RELEASES == 0 and total * PAIR.itemsize > DEFAULT_MEMORY:
            release(blocks.pairs)
        mean, shown = loss / max(done, 1), f"{epoch + 1}/{epochs}"
        progress(Progress("Training", epoch * total + done, epochs * total, "pairs", shown, mean))
    return loss / total
