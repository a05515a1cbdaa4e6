"""Holding rows out, with copies of a text kept on one side."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from vecsmith.categories.rows import Examples


def split_off(
    examples: Examples, share: float, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows that stay, and about `share` of each label's rows; every label keeps one."""
    groups: dict[str, list[int]] = {}
    for place, key in enumerate(examples.text_keys):
        groups.setdefault(key, []).append(place)
    sizes, listed = Counter(row.label for row in examples), list(groups.values())
    taken: Counter[str] = Counter()
    is_held = np.zeros(len(examples), np.bool_)
    for group in map(listed.__getitem__, rng.permutation(len(listed))):
        labels = [examples.rows[place].label for place in group]
        is_wanted = taken[labels[0]] + labels.count(labels[0]) / 2 <= max(
            share * sizes[labels[0]], 0.5
        )
        if is_wanted and all(
            taken[label] + labels.count(label) < sizes[label] for label in set(labels)
        ):
            taken.update(labels)
            is_held[group] = True
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)
