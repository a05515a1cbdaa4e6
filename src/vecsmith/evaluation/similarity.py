"""How well cosines agree with people's ratings of word pairs."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from vecsmith.core.embeddings import Embeddings
from vecsmith.core.matrix import unit
from vecsmith.evaluation.datasets import RatedPair
from vecsmith.evaluation.matching import vector_for
from vecsmith.evaluation.report import Score


def score_similarity(
    test: str, pairs: Sequence[RatedPair], models: Mapping[str, Embeddings]
) -> list[Score]:
    cosines = {name: _cosines(model, pairs) for name, model in models.items()}
    common = np.isfinite(list(cosines.values())).all(axis=0)
    ratings = np.array([pair.rating for pair in pairs])[common]
    return [
        Score(
            test,
            "Spearman correlation",
            name,
            spearman(found[common], ratings),
            asked=len(pairs),
            covered=int(np.isfinite(found).sum()),
            answered=len(ratings),
        )
        for name, found in cosines.items()
    ]


def _cosines(model: Embeddings, pairs: Sequence[RatedPair]) -> NDArray[np.float64]:
    """NaN marks a pair that the model does not cover."""
    vectors = ((vector_for(model, pair.first), vector_for(model, pair.second)) for pair in pairs)
    return np.array([np.nan if a is None or b is None else unit(a) @ unit(b) for a, b in vectors])


def spearman(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    """None where it is undefined, which is when either side has only one value."""
    from scipy.stats import spearmanr

    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return None
    return float(spearmanr(first, second).statistic)
