"""Writing names beside their points so that no two overlap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

_GAP, _DOT = 1.5, 3.0  # in typographic points: around a label, and the radius of a point
_DISTANCES = np.array([4, 8, 14, 22, 32, 45, 60, 80, 105, 135, 170, 210])
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, *np.arange(22.5, 360, 45)])
_NEEDS_A_LINE, _DOTS_OF_AN_ARROW = 10, 25

Boxes = NDArray[np.float64]  # rows of left, bottom, right, top


def place_labels(
    axes: Axes,
    places: NDArray[np.float64],
    names: Sequence[str],
    looks: Sequence[dict[str, Any]],
    arrows: Sequence[tuple[int, int]],
) -> int:
    """Earlier names get the nearer places. Returns how many found no room.

    The layout must be final, since all is measured on the page.
    """
    to_points = 72 / axes.figure.dpi
    spots, frame = (
        axes.transData.transform(places) * to_points,
        np.array(axes.bbox.extents) * to_points,
    )
    shafts = [np.linspace(spots[start], spots[end], _DOTS_OF_AN_ARROW) for start, end in arrows]
    dots = np.concatenate([spots, *shafts])
    taken, left_out = np.hstack([dots - _DOT, dots + _DOT]), 0
    ways = np.tile(np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1), (len(_DISTANCES), 1))
    distances = np.repeat(_DISTANCES, len(_ANGLES))[:, None]
    for place, spot, name, look in zip(places, spots, names, looks, strict=True):
        style = {"ha": "center", "va": "center", "parse_math": False, **look}
        label = axes.annotate(name, tuple(place), (0, 0), textcoords="offset points", **style)
        half = np.array(label.get_window_extent().size) * to_points / 2 + _GAP
        offsets = ways * distances + np.clip(ways * 2, -1, 1) * half
        boxes = np.hstack([spot + offsets - half, spot + offsets + half])
        is_inside = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(
            axis=1
        )
        if not len(free := np.flatnonzero(is_inside & ~_touch(boxes, taken))):
            label.remove()
            left_out += 1
            continue
        label.xyann, taken = tuple(offsets[free[0]]), np.vstack([taken, boxes[free[0]]])
        if distances[free[0]] > _NEEDS_A_LINE:
            edge = np.clip(spot, boxes[free[0], :2], boxes[free[0], 2:])
            ends = axes.transData.inverted().transform(np.array([spot, edge]) / to_points)
            axes.plot(*ends.T, color="#9aa3ad", linewidth=0.5, zorder=0, scalex=False, scaley=False)
    return left_out


def _touch(boxes: Boxes, others: Boxes) -> NDArray[np.bool_]:
    overlaps = (boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])
    return np.asarray(np.any(overlaps.all(axis=2), axis=1))
