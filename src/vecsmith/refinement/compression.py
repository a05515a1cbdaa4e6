"""Smaller models: fewer dimensions, fewer bits, or both."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.coded import CENTROIDS, CodedRows, ProductRows, RotatedProductRows
from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import Floats, Matrix, divide_or_zero, frozen, norms_of, row_blocks, unit
from vecsmith.core.progress import Listener, Progress
from vecsmith.errors import SettingError, warn
from vecsmith.refinement.settings import Quantization

_BYTES_PER_COLUMN = 0.3
_SAMPLE_ROWS = 40_000
_KMEANS_STEPS = 15
_MOST_STRETCH = 1.5


def compress(
    model: Embeddings, dim: int | None, quantize: Quantization | None, progress: Listener
) -> Embeddings:
    changes: list[Callable[[Matrix], Matrix]] = []
    if dim is not None:
        if dim > min(model.dim, len(model)):
            raise SettingError(
                f"dim can be at most {min(model.dim, len(model)):,} for this model of "
                f"{len(model):,} words and {model.dim:,} dimensions."
            )
        changes.append(_principal_projection(model.matrix, dim))
    if quantize == "pq":
        changes.append(lambda matrix: _product_quantized(matrix, progress))
    elif quantize:
        changes.append(lambda matrix: _scaled(matrix, np.dtype(quantize)))

    matrix, subwords = model.matrix, model.subwords
    for change in changes:
        matrix, subwords = (
            change(matrix),
            subwords and replace(subwords, vectors=change(subwords.vectors)),
        )
    prototypes = model.prototypes
    if prototypes and dim:
        warn("The model's prototypes were dropped, since PCA moves the words around them.")
    return Embeddings(
        model.vocab,
        matrix,
        tokenizer=model.tokenizer,
        subwords=subwords,
        prototypes=None if dim else prototypes,
        history=[*model.history, {"step": "compress", "dim": dim, "quantize": quantize}],
    )


def _principal_projection(matrix: Matrix, dim: int) -> Callable[[Matrix], Matrix]:
    from sklearn.decomposition import PCA

    with np.errstate(invalid="ignore", divide="ignore"):  # its shares of a variance of zero
        pca = PCA(dim, svd_solver="covariance_eigh").fit(matrix[:])

    def project(rows: Matrix) -> Matrix:
        return frozen(
            np.concatenate([pca.transform(rows[part]) for part in row_blocks(*rows.shape)])
        )

    return project


def _scaled(matrix: Matrix, dtype: np.dtype) -> CodedRows:
    """Each row's largest number becomes the largest code, so that nothing overflows."""
    codes, scales = np.empty(matrix.shape, dtype), np.empty(matrix.shape[0], np.float32)
    for block in row_blocks(*matrix.shape):
        rows = matrix[block]
        scales[block] = np.abs(rows).max(axis=1) / (127 if dtype == np.int8 else 1)
        scaled = divide_or_zero(rows, scales[block, None])
        codes[block] = np.rint(scaled) if dtype == np.int8 else scaled
    return CodedRows(frozen(codes), frozen(scales))


def _product_quantized(matrix: Matrix, progress: Listener) -> RotatedProductRows:
    """Directions are coded along their principal axes, and each row keeps its true length."""
    size, dim = matrix.shape
    # Frequent words come first and are asked for most, so the sample leans toward them.
    sampled = np.unique((np.linspace(0, 1, _SAMPLE_ROWS, endpoint=False) ** 2 * size).astype(int))
    sampled = sampled if size > _SAMPLE_ROWS else np.arange(size)
    sample = unit(matrix[sampled])
    centred = sample - sample.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    axes = np.ascontiguousarray(directions.T[::-1])
    bounds = _runs_of_a_byte(variances[::-1], math.ceil(dim * _BYTES_PER_COLUMN))

    sample, centroids = sample @ axes.T, np.empty((CENTROIDS, dim), np.float32)
    for done, (start, stop) in enumerate(pairwise(bounds)):
        progress(Progress("Finding centroids", done, len(bounds) - 1, ""))
        centroids[:, start:stop] = _centroids_of(sample[:, start:stop])

    codes = np.empty((size, len(bounds) - 1), np.uint8)
    for block in row_blocks(size, max(dim, CENTROIDS) * 8):
        rows = unit(matrix[block]) @ axes.T
        for part, (start, stop) in enumerate(pairwise(bounds)):
            table = centroids[:, start:stop]
            nearness = rows[:, start:stop] @ table.T - (table**2).sum(axis=1) / 2
            codes[block, part] = nearness.argmax(axis=1)
        progress(Progress("Coding", block.stop, size, "rows"))
    _undo_shrinking(centroids, bounds, sample, codes[sampled])
    parts = codes, norms_of(matrix), centroids, bounds, axes
    return RotatedProductRows(*(frozen(np.asarray(part)) for part in parts))


def _undo_shrinking(
    centroids: Floats, bounds: NDArray[np.int32], sample: Floats, codes: NDArray[np.uint8]
) -> None:
    """Centroids are means, so coarsely coded axes come out short and would count for too little."""
    coded = ProductRows(codes, np.ones(len(codes), np.float32), centroids, bounds)[:]
    stretch = divide_or_zero((sample**2).sum(axis=0), (sample * coded).sum(axis=0))
    centroids *= np.clip(stretch, 1, _MOST_STRETCH)


def _runs_of_a_byte(variances: Floats, runs: int) -> NDArray[np.int32]:
    """Cut the axes into runs that each deserve eight bits.

    The error is least when an axis gets log2(its spread / a level) bits, with one level for all.
    """
    spreads = np.log2(np.maximum(variances, 1e-20)) / 2
    level = ((np.cumsum(spreads) - 8 * runs) / np.arange(1, len(spreads) + 1)).max()
    bits = np.maximum(spreads - level, 0)
    cuts = np.searchsorted(np.cumsum(bits) - bits / 2, 8 * np.arange(1, runs))
    return np.unique([0, *cuts, len(spreads)]).astype(np.int32)


def _centroids_of(points: Floats) -> Floats:
    from sklearn.cluster import KMeans

    distinct = np.unique(points, axis=0)
    if len(distinct) <= CENTROIDS:
        return np.resize(distinct, (CENTROIDS, points.shape[1]))
    search = KMeans(CENTROIDS, init="random", n_init=1, max_iter=_KMEANS_STEPS, random_state=0)
    return np.asarray(search.fit(distinct).cluster_centers_)
