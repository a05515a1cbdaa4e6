"""The schedule of a run: which tokens each short job takes, at what rates, with what seeds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_LAST_RATE_SHARE = 1e-4


class Chunk(NamedTuple):
    epoch: int
    start: int
    stop: int
    first_rate: float
    last_rate: float
    subsampling_seed: int  # the same all epoch, so that chunks agree on the words between them
    window_seed: int
    noise_seed: int


def plan_chunks(tokens: int, size: int, epochs: int, lr: float, seed: int) -> Iterator[Chunk]:
    """Each epoch takes its chunks in a new order, so that a sorted corpus ends on no one topic."""

    def rate(done: int) -> float:
        return float(lr) * max(_LAST_RATE_SHARE, 1 - done / (tokens * epochs))

    done = 0
    for epoch in range(epochs):
        rng = np.random.default_rng([seed, epoch])
        subsampling_seed = int(rng.integers(2**63))
        for number in rng.permutation(-(-tokens // size)):
            start, stop = int(number) * size, min((int(number) + 1) * size, tokens)
            rates = rate(done), rate(done := done + stop - start)
            yield Chunk(
                epoch, start, stop, *rates, subsampling_seed, *rng.integers(2**63, size=2).tolist()
            )
