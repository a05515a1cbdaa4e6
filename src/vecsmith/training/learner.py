"""The weights of skip-gram, CBOW or fastText, and learning one chunk on this machine's cores."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.matrix import Floats
from vecsmith.kernels import cbow, skipgram
from vecsmith.kernels.lesson import Lesson, Weights
from vecsmith.training.lessons import SHARED_CONTEXT, Lessons
from vecsmith.training.sharing import SharedMatrix
from vecsmith.training.weights import aligned_zeros, row_floats

_OCTET = 8


class Matrices(NamedTuple):
    """Padded rows. Kernels walk `width` floats of each, and an output row's bias follows those."""

    inputs: Floats
    outputs: Floats
    width: int
    is_biased: bool

    def stored(self, dim: int) -> dict[str, NDArray[Any]]:
        """Views without the padding, which differs between processors."""
        biases = {"biases": self.outputs[:, self.width]} if self.is_biased else {}
        return {"inputs": self.inputs[:, :dim], "outputs": self.outputs[:, :dim], **biases}


class Anchors(NamedTuple):
    """Input rows that stay as they began, in the first `epochs`."""

    is_held: NDArray[np.bool_]
    values: Floats  # a copy of all input rows
    epochs: int


class Learner:
    def __init__(
        self,
        lessons: Lessons,
        matrices: Matrices,
        anchors: Anchors | None,
        chunk: int,
        threads: int,
    ) -> None:
        """`chunk` is the usual number of tokens in one."""
        self._lessons, self._matrices, self._anchors = lessons, matrices, anchors
        examples = chunk * lessons.kept_share
        self._inputs = SharedMatrix(matrices.inputs, examples * lessons.input_uses, threads)
        self._outputs = SharedMatrix(matrices.outputs, examples * lessons.objective.uses, threads)

    def learn(self, lesson: Lesson, epoch: int) -> float:
        """Returns the summed loss."""
        if not len(lesson.examples):
            return 0.0
        lessons, scratch, (inputs, _, width, is_biased) = (
            self._lessons,
            self._scratch(),
            self._matrices,
        )
        with self._inputs.borrowed() as input_rows, self._outputs.borrowed() as output_rows:
            weights = Weights(input_rows, output_rows, 4 * width, is_biased)
            if lessons.parts:
                loss = lessons.parts.learn(weights, lesson, lessons.reach, scratch)
            elif isinstance(scratch, cbow.Scratch):
                loss = cbow.train_cbow(weights, lesson, scratch)
            else:
                loss = skipgram.train_skipgram(weights, lesson, scratch)
        if (anchors := self._anchors) and epoch < anchors.epochs:
            # Undoing their moves after a short chunk spares the kernels a test for every row.
            moved = lessons.input_rows(np.unique(lesson.words))
            held = moved[anchors.is_held[moved]]
            inputs[held] = anchors.values[held]
        return loss

    def _scratch(self) -> cbow.Scratch | skipgram.Scratch:
        if not self._lessons.is_cbow:
            context = np.empty(SHARED_CONTEXT + 1, np.intp)
            return skipgram.Scratch(context, aligned_zeros(SHARED_CONTEXT, _OCTET))
        floats, span = row_floats(self._matrices.width), 2 * self._lessons.reach + cbow.BATCH + 2
        return cbow.Scratch(
            sums=aligned_zeros(span, floats),
            edges=aligned_zeros(span, floats),
            means=aligned_zeros(2, floats),
            move=aligned_zeros(1, floats),
            octets=aligned_zeros(cbow.BATCH * self._lessons.objective.most_groups, _OCTET),
        )
