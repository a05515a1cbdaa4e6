"""The state of a skip-gram or CBOW run, and the work of one chunk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.matrix import Floats
from vecsmith.corpus.corpus import ALWAYS, Corpus
from vecsmith.corpus.spans import take_span
from vecsmith.kernels import cbow
from vecsmith.kernels.lesson import Lesson, Weights
from vecsmith.kernels.skipgram import train_skipgram
from vecsmith.kernels.windows import CENTRE, LEFT, RIGHT, cut_windows
from vecsmith.training.chunks import Chunk
from vecsmith.training.objectives import HuffmanTree, NoiseContrast, Objective
from vecsmith.training.settings import CBOW, Prediction
from vecsmith.training.sharing import SharedMatrix
from vecsmith.training.weights import aligned_zeros, random_rows, row_floats, used_floats

NOISE_POWER = 0.75
SHARED_CONTEXT = 16  # in skip-gram, at most this many words share one draw of noise
CBOW_BATCH = 16
_OCTET = 8
_CHUNK_WORK = 1.3e8  # floats of input rows times groups of targets: about a tenth of a second
_CHUNK_TOKENS = 1 << 19
_TOKENS_IN_FLIGHT = 1 << 21  # over all threads, which bounds their memory
_CHUNKS_PER_THREAD = 100  # in a whole run at least, so that threads merge their rows often


class Tally(NamedTuple):
    chunk: Chunk
    loss: float
    predictions: int  # skip-gram makes one for each word of a window, CBOW one for each window


def keeping_chances(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """word2vec.c's rule: a word with the share f stays with chance sqrt(t / f) + t / f."""
    ratio = sample * counts.sum() / counts
    return np.minimum(1, np.sqrt(ratio) + ratio) if sample else np.ones(len(counts))


class Learner:
    def __init__(
        self, corpus: Corpus, size: int, method: Prediction, epochs: int, threads: int
    ) -> None:
        """`size` is the number of words to train, the most frequent of the corpus."""
        self._corpus, self._is_cbow = corpus, isinstance(method, CBOW)
        self._width = used_floats(method.dim)
        counts = corpus.counts[:size]
        chances = keeping_chances(counts, method.sample)
        self._odds = np.append(chances * ALWAYS, 0).astype(np.uint32)
        kept = counts * chances
        shares, kept_share = kept / kept.sum(), kept.sum() / corpus.tokens

        self.objective: Objective = (
            HuffmanTree(shares)
            if method.loss == "hs"
            else NoiseContrast(counts, shares, method.negative, NOISE_POWER, method.loss == "nce")
        )
        longest = int(np.diff(corpus.offsets).max())
        self._reach = max(1, longest - 1) if method.window == "sentence" else int(method.window)
        self._least_reach = self._reach if method.window == "sentence" else 1
        context = min(self._reach + self._least_reach, longest)
        pairs = 1 if self._is_cbow else context

        # Every count here is an upper bound or a mean, so a chunk takes no longer than planned.
        work = (self._width + 32) * (self.objective.mean_groups * pairs + 2 + context / CBOW_BATCH)
        most = min(_TOKENS_IN_FLIGHT, corpus.tokens * epochs // _CHUNKS_PER_THREAD) // threads
        most = min(most, _CHUNK_TOKENS)
        self.chunk_tokens = max(
            1, int(min(_CHUNK_WORK / work / max(kept_share, 0.25), max(most, 1000)))
        )
        examples = min(self.chunk_tokens, corpus.tokens) * kept_share

        rng = np.random.default_rng(method.seed)
        inputs, outputs = random_rows(size, method.dim, 1 / method.dim, rng), self._first_outputs()
        self.inputs = SharedMatrix(inputs, examples * shares, context, threads)
        self.outputs = SharedMatrix(outputs, examples * self.objective.uses, pairs, threads)

    def _first_outputs(self) -> Floats:
        bias = self.objective.first_bias
        outputs = aligned_zeros(
            len(self.objective.uses), row_floats(self._width + (bias is not None))
        )
        if bias is not None:
            outputs[:, self._width] = bias
        return outputs

    def learn(self, chunk: Chunk) -> Tally:
        lesson = self.lesson(chunk)
        if not len(lesson.examples):
            return Tally(chunk, 0.0, 0)
        rate, is_biased = chunk.first_rate, self.objective.first_bias is not None
        with self.inputs.borrowed(rate) as inputs, self.outputs.borrowed(rate) as outputs:
            weights = Weights(inputs, outputs, 4 * self._width, is_biased)
            if self._is_cbow:
                loss = cbow.train_cbow(weights, lesson, self._cbow_scratch())
                return Tally(chunk, loss, len(lesson.examples))
            context = np.empty(SHARED_CONTEXT + 1, np.intp)
            loss = train_skipgram(weights, lesson, context, aligned_zeros(SHARED_CONTEXT, _OCTET))
        centres, lefts, rights = (lesson.examples[:, column] for column in (CENTRE, LEFT, RIGHT))
        centred = np.count_nonzero((lefts <= centres) & (centres < rights))
        return Tally(chunk, loss, int((rights - lefts).sum() - centred))

    def lesson(self, chunk: Chunk) -> Lesson:
        span = take_span(
            self._corpus, chunk.start, chunk.stop, self._odds, self._reach, chunk.subsampling_seed
        )
        most_words = 2 * self._reach if self._is_cbow else SHARED_CONTEXT
        longest = int(np.diff(span.line_ends, prepend=0).max())
        cuts = max(1, -(-min(2 * self._reach, longest) // most_words))
        examples = np.empty(((span.stop - span.first) * cuts + 1, 3), np.int32)
        reaches = self._least_reach, self._reach
        count = cut_windows(
            span.line_ends, span.first, span.stop, *reaches, most_words, chunk.window_seed, examples
        )
        targets = self.objective.targets(
            span.words.take(examples[:count, CENTRE]), chunk.noise_seed
        )
        return Lesson(span.words, examples[:count], *targets, chunk.first_rate, chunk.last_rate)

    def _cbow_scratch(self) -> cbow.Scratch:
        floats, span = row_floats(self._width), 2 * self._reach + CBOW_BATCH + 2
        return cbow.Scratch(
            sums=aligned_zeros(span, floats),
            edges=aligned_zeros(span, floats),
            means=aligned_zeros(CBOW_BATCH, floats),
            move=aligned_zeros(1, floats),
            octets=aligned_zeros(CBOW_BATCH * self.objective.most_groups, _OCTET),
        )
