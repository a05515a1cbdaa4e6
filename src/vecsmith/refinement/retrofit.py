"""Retrofitting (Faruqui et al., 2015): each word settles between its origin and its neighbours."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from vecsmith.core.matrix import Floats

SWEEPS = 10


def retrofit(origins: Floats, pairs: NDArray[np.int64]) -> Floats:
    """Repeat q = (origin + mean of the neighbours' q) / 2. Every row must be in some pair."""
    links = sparse.coo_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), (len(origins),) * 2)
    neighbours = (links + links.T).tocsr().sign()
    degrees = neighbours.sum(axis=1)[:, None]
    moved = origins
    for _ in range(SWEEPS):
        moved = (origins + neighbours @ moved / degrees) / 2
    return moved
