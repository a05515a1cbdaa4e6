"""Labelled points on their two principal components."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from vecsmith.core.display import printable
from vecsmith.core.matrix import Floats
from vecsmith.files.writing import open_output
from vecsmith.plotting.fonts import fonts_for

# Okabe and Ito's colours, which colour-blind readers can tell apart; shapes carry on from there.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_SHAPES = "o^sDvP*X<>"
_LEGEND_ROWS, _LEGEND_CHARACTERS = 24, 28


def draw_projection(
    points: Floats, labels: Sequence[str], all_labels: Sequence[str], title: str
) -> Figure:
    """A label's look follows its place in `all_labels`, so that it is the same in every picture."""
    places, shares = np.zeros((len(points), 2)), np.zeros(2)
    if len(np.unique(points, axis=0)) > 1:
        count = min(2, *points.shape)
        pca = PCA(count, random_state=0)
        places[:, :count], shares[:count] = pca.fit_transform(points), pca.explained_variance_ratio_

    named = all_labels[: len(_COLOURS) * len(_SHAPES)]
    names = [_shortened(printable(label)) for label in named]
    families, missing = fonts_for(names)
    columns = -(-len(named) // _LEGEND_ROWS)
    figure = Figure((6.4 + 1.8 * columns, 5.6), layout="constrained")
    axes, handles, given = figure.subplots(), [], np.array(labels, object)
    size = 40 if len(points) < 200 else 16
    for number, label in enumerate(all_labels):
        look: dict[str, Any] = {
            "color": _COLOURS[number % len(_COLOURS)],
            "marker": _SHAPES[number % len(_SHAPES)],
        }
        x, y = places[given == label].T
        handles.append(axes.scatter(x, y, s=size, alpha=0.7, linewidths=0, **look))
    axes.set(xlabel=f"PC 1 ({shares[0]:.0%} of the variance)", ylabel=f"PC 2 ({shares[1]:.0%})")
    axes.set_title(title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)

    shown = ["".join(ascii(c)[1:-1] if c in missing else c for c in name) for name in names]
    legend = figure.legend(
        handles[: len(named)],
        ["label"] * len(named),  # Matplotlib would hide a name that starts with "_"
        loc="outside right upper",
        ncols=columns,
        frameon=False,
        markerscale=(48 / size) ** 0.5,
        prop={"family": families, "size": 9},
    )
    for text, name in zip(legend.get_texts(), shown, strict=True):
        text.set(text=name, parse_math=False)
    return figure


def _shortened(name: str) -> str:
    return name if len(name) <= _LEGEND_CHARACTERS else name[: _LEGEND_CHARACTERS - 1] + "…"


def save_figure(figure: Figure, path: Path) -> None:
    with open_output(path) as file:
        figure.savefig(file, format="png", dpi=150)
