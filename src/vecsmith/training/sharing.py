"""How threads share a weight matrix.

Most rows are updated in place, without locks. The rows that every thread wants all the time would
only travel between the cores' caches, so a thread works on its own copy of those for a chunk, and
then adds its changes to the shared rows.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.matrix import Floats
from vecsmith.kernels.rows import Rows, hand_back
from vecsmith.training.weights import aligned_zeros

COPY_BYTES = 64_000_000  # the most for all threads' copies of one matrix
_USES_WORTH_A_COPY = 8  # in one chunk
_SETTLING = 0.1  # how far a row settles with each step, for each unit of the rate


class SharedMatrix:
    def __init__(
        self, matrix: Floats, uses: NDArray[np.float64], pairs: float, threads: int
    ) -> None:
        """A chunk is expected to use row i uses[i] times, falling with i, each for `pairs` steps."""
        worth = np.count_nonzero(uses >= _USES_WORTH_A_COPY) if threads > 1 else 0
        self.matrix, self._threads = matrix, threads
        self._steps = uses[: min(worth, COPY_BYTES // (2 * threads * matrix.strides[0]))] * pairs
        self._local = threading.local()

    @contextmanager
    def borrowed(self, rate: float) -> Iterator[Rows]:
        """This thread's view for one chunk."""
        if not hasattr(self._local, "copies"):
            self._local.copies = [
                aligned_zeros(len(self._steps), self.matrix.shape[1]) for _ in "ab"
            ]
        own, before = self._local.copies
        before[:] = self.matrix[: len(own)]
        own[:] = before
        rows = Rows(self.matrix, own)
        yield rows
        if len(own):
            hand_back(rows, before, self._shares(rate))

    def _shares(self, rate: float) -> Floats:
        """How much of one thread's change to a row counts.

        If one chunk takes a row a part p of the way to its optimum, n chunks in turn would take it
        1 - (1 - p)**n, and n side by side take it n * p. The share is their ratio: small changes
        add up, and complete ones are averaged.
        """
        settling = np.maximum(self._steps * rate * _SETTLING, 1e-12)
        in_turn, one = np.expm1(-settling * self._threads), np.expm1(-settling)
        return np.asarray(in_turn / (one * self._threads), np.float32)
