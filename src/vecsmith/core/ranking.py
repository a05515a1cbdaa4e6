"""Scoring every word of a model against a query, and picking the best."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.matrix import Floats, Matrix, divide_or_zero, row_blocks, unit

_COSMUL_FLOOR = 1e-6  # keeps a word opposite to a negative term from dividing by zero


def cosines(matrix: Matrix, norms: Floats, queries: Floats) -> Floats:
    """The cosine of each query (a row of the result) with each word (a column)."""
    directions = unit(queries)
    products = np.empty((len(queries), len(norms)), np.float32)
    for block in row_blocks(*matrix.shape):
        products[:, block] = directions @ matrix[block].T
    return np.clip(divide_or_zero(products, norms), -1, 1)


def distances(matrix: Matrix, query: Floats) -> Floats:
    found = np.empty(matrix.shape[0], np.float32)
    for block in row_blocks(*matrix.shape):
        gaps = matrix[block] - query
        found[block] = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    return found


def cosmul(positive: Floats, negative: Floats) -> Floats:
    """Levy and Goldberg's 3CosMul, from the cosines with each term along the first axis."""
    attraction, repulsion = (np.prod((1 + side) / 2, axis=0) for side in (positive, negative))
    return np.asarray(attraction / (repulsion + _COSMUL_FLOOR))


def best_rows(scores: Floats, count: int, left_out: Collection[int] = ()) -> NDArray[np.intp]:
    """The rows with the highest scores, best first; of equal scores the earlier row wins."""
    wanted = min(len(scores), count + len(left_out))
    least = np.partition(scores, len(scores) - wanted)[len(scores) - wanted]
    rows = np.flatnonzero(scores >= least)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return rows[~np.isin(rows, list(left_out))][:count]
