"""What the n-grams of many words add up to, by fastText's rule."""

import numpy as np

from vecsmith.core.matrix import Floats
from vecsmith.core.subwords import Subwords


def ngram_sums(words: list[bytes], subwords: Subwords) -> tuple[Floats, Floats]:
    """For each word the sum of its n-grams' rows, and in a column how many they are."""
    from vecsmith.kernels.ngrams import list_ngrams, sum_rows

    buckets, bounds = list_ngrams(words, subwords.minn, subwords.maxn, subwords.buckets)
    rows = subwords.rows_of(buckets)
    kept_bounds = np.append(0, np.cumsum(rows >= 0))[bounds]
    distinct, places = np.unique(rows[rows >= 0], return_inverse=True)
    sums = np.zeros((len(words), subwords.vectors.shape[1]), np.float32)
    sum_rows(subwords.vectors[distinct], places.astype(np.int32), kept_bounds, sums)
    return sums, np.diff(kept_bounds if subwords.is_pruned else bounds).astype(np.float32)[:, None]
