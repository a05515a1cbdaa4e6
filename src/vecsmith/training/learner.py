"""The state of a run of skip-gram, CBOW or fastText, and the work of one chunk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.matrix import Floats
from vecsmith.core.vocab import Vocab
from vecsmith.corpus.corpus import ALWAYS, Corpus
from vecsmith.corpus.spans import take_span
from vecsmith.kernels import cbow, skipgram
from vecsmith.kernels.lesson import Lesson, Weights
from vecsmith.kernels.windows import CENTRE, LEFT, RIGHT, cut_windows
from vecsmith.training.chunks import Chunk, chunk_size
from vecsmith.training.objectives import HuffmanTree, NoiseContrast, Objective
from vecsmith.training.settings import FastText, Prediction
from vecsmith.training.sharing import SharedMatrix
from vecsmith.training.subwords import WordParts
from vecsmith.training.weights import (
    aligned_zeros,
    random_rows,
    require_room,
    row_floats,
    used_floats,
)

SHARED_CONTEXT = 16  # in skip-gram, at most this many words share one draw of noise
CBOW_SHARING = 2  # and in CBOW this many examples; more would cost quality
_OCTET = 8
_OVERHEAD_FLOATS = 32  # what a step costs beside its arithmetic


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
        self, corpus: Corpus, vocab: Vocab, method: Prediction, epochs: int, threads: int
    ) -> None:
        """`vocab` holds the words to train, which are the first of the corpus."""
        self._corpus, self._is_cbow = corpus, method.is_cbow
        self._width, counts = used_floats(method.dim), corpus.counts[: len(vocab)]
        chances = keeping_chances(counts, method.sample)
        self._odds = np.append(chances * ALWAYS, 0).astype(np.uint32)
        kept = counts * chances
        shares, kept_share = kept / kept.sum(), kept.sum() / corpus.tokens

        self.objective = self._objective_for(method, counts, shares)
        self.parts = WordParts(vocab, shares, method) if isinstance(method, FastText) else None
        input_uses = self.parts.uses if self.parts else shares

        longest = int(np.diff(corpus.offsets).max())
        self._reach = max(1, longest - 1) if method.window == "sentence" else int(method.window)
        self._least_reach = self._reach if method.window == "sentence" else 1
        context = min(self._reach + self._least_reach, longest)
        steps = self.objective.mean_groups * (1 if self._is_cbow else context)
        steps += 2 + context / cbow.BATCH + input_uses.sum() / 3
        work = steps * (self._width + _OVERHEAD_FLOATS) * max(kept_share, 0.25)
        self.chunk_tokens = chunk_size(work, corpus.tokens * epochs, threads)
        examples = min(self.chunk_tokens, corpus.tokens) * kept_share

        floats = row_floats(method.dim + 1) * (len(input_uses) + len(vocab))
        require_room(floats, len(vocab), method.dim)
        rng = np.random.default_rng(method.seed)
        inputs = random_rows(len(input_uses), method.dim, 1 / method.dim, rng)
        self.inputs = SharedMatrix(inputs, examples * input_uses, threads)
        self.outputs = SharedMatrix(self._first_outputs(), examples * self.objective.uses, threads)

    def _objective_for(
        self, method: Prediction, counts: NDArray[np.int64], shares: NDArray[np.float64]
    ) -> Objective:
        if method.loss == "hs":
            return HuffmanTree(shares)
        sharing, is_nce = CBOW_SHARING if self._is_cbow else 1, method.loss == "nce"
        return NoiseContrast(counts, shares, method.negative, method.noise_power, is_nce, sharing)

    def _first_outputs(self) -> Floats:
        bias, rows = self.objective.first_bias, len(self.objective.uses)
        outputs = aligned_zeros(rows, row_floats(self._width + (bias is not None)))
        if bias is not None:
            outputs[:, self._width] = bias
        return outputs

    def trained_rows(self) -> Floats:
        """The padded input rows, once training is over."""
        if self._is_cbow and not self.parts and isinstance(self.objective, NoiseContrast):
            # CBOW's output rows learn more of each word by itself than its averaged inputs do.
            self.inputs.matrix[:, : self._width] += self.outputs.matrix[:, : self._width]
        return self.inputs.matrix

    def learn(self, chunk: Chunk) -> Tally:
        lesson = self.lesson(chunk)
        if not len(lesson.examples):
            return Tally(chunk, 0.0, 0)
        scratch = self._scratch()
        with self.inputs.borrowed() as inputs, self.outputs.borrowed() as outputs:
            is_biased = self.objective.first_bias is not None
            weights = Weights(inputs, outputs, 4 * self._width, is_biased)
            if self.parts:
                loss = self.parts.learn(weights, lesson, self._reach, scratch)
            elif isinstance(scratch, cbow.Scratch):
                loss = cbow.train_cbow(weights, lesson, scratch)
            else:
                loss = skipgram.train_skipgram(weights, lesson, scratch)
        if self._is_cbow:
            return Tally(chunk, loss, len(lesson.examples))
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
        centres = span.words.take(examples[:count, CENTRE])
        targets = self.objective.targets(centres, chunk.noise_seed)
        return Lesson(span.words, examples[:count], *targets, chunk.first_rate, chunk.last_rate)

    def _scratch(self) -> cbow.Scratch | skipgram.Scratch:
        if not self._is_cbow:
            context = np.empty(SHARED_CONTEXT + 1, np.intp)
            return skipgram.Scratch(context, aligned_zeros(SHARED_CONTEXT, _OCTET))
        floats, span = row_floats(self._width), 2 * self._reach + cbow.BATCH + 2
        return cbow.Scratch(
            sums=aligned_zeros(span, floats),
            edges=aligned_zeros(span, floats),
            means=aligned_zeros(2, floats),
            move=aligned_zeros(1, floats),
            octets=aligned_zeros(cbow.BATCH * self.objective.most_groups, _OCTET),
        )
