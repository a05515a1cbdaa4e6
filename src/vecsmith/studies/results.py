"""What a study found, as data and as text."""

import textwrap
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from vecsmith.core.display import printable, table_html, table_text
from vecsmith.core.embeddings import Embeddings
from vecsmith.evaluation.report import Confusion

ORIGINAL = "OE"
REFINED = ("NE", "FE", "GE", "WN")
BASELINES = ("one-hot", "TF-IDF")
TITLES = {
    "OE": "OE original",
    "NE": "NE neural",
    "FE": "FE Mittens",
    "GE": "GE geometric",
    "WN": "WN WordNet",
    "one-hot": "one-hot + SVM",
    "TF-IDF": "TF-IDF + SVM",
}
_NOTABLE_COST = 0.02
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class MethodResult:
    """On the test rows. A row in which the method knows no word counts as wrong."""

    method: str
    accuracy: float
    interval: tuple[float, float]  # 95%, by the bootstrap
    p_value: float | None  # of the difference from OE, by McNemar's exact test
    macro_f1: float
    geometry: dict[str, float | None]
    general_quality: float | None
    covered: int
    confusion: Confusion
    seconds: float


@dataclass(frozen=True, repr=False)
class Study:
    """Print it for the table and the finding. `models` holds OE, NE, FE, GE and perhaps WN."""

    results: tuple[MethodResult, ...]
    training_rows: int
    test_rows: int
    general_quality: str  # what that column measures
    settings: Mapping[str, Any]
    skipped: Mapping[str, str]  # methods that could not run, and why
    notes: tuple[str, ...]  # about the rows
    models: Mapping[str, Embeddings] = field(compare=False)

    def __getitem__(self, method: str) -> MethodResult:
        return {result.method: result for result in self.results}[method]

    @property
    def finding(self) -> str:
        original = self[ORIGINAL]
        best, baseline = (
            max((r for r in self.results if r.method in names), key=lambda r: r.accuracy)
            for names in (REFINED, BASELINES)
        )
        if best.accuracy <= original.accuracy:
            text = f"No refinement beats the original vectors, at {original.accuracy:.3f}."
        else:
            is_real = best.p_value is not None and best.p_value < SIGNIFICANT
            verdict = "more than chance explains" if is_real else "a gain that chance could explain"
            text = (
                f"{best.method} is the best refinement: {best.accuracy:.3f} against the original's "
                f"{original.accuracy:.3f}, {verdict} ({p_text(best.p_value, 'p ')})."
            )
            before, after = original.general_quality, best.general_quality
            if before is not None and after is not None and after < before - _NOTABLE_COST:
                text += f" Its general quality falls from {before:.3f} to {after:.3f}."
        top = max(best.accuracy, original.accuracy)
        if baseline.accuracy >= top:
            verb = "wins" if baseline.accuracy > top else "does as well"
            text += f" The {baseline.method} baseline {verb}, at {baseline.accuracy:.3f}."
        return text

    def _table(self) -> list[list[str]]:
        header = [
            "method",
            "accuracy",
            "95% interval",
            "p",
            "macro-F1",
            "silhouette",
            "ARI",
            "general",
        ]
        rows = [
            [
                TITLES[result.method],
                number_text(result.accuracy),
                " to ".join(map(number_text, result.interval)),
                p_text(result.p_value),
                number_text(result.macro_f1),
                number_text(result.geometry["silhouette"]),
                number_text(result.geometry["k-means ARI"]),
                number_text(result.general_quality),
            ]
            for result in self.results
        ]
        return [header, *rows]

    def _repr_html_(self) -> str:
        return table_html(self._table(), "<>>>>>>>", self.finding)

    def __repr__(self) -> str:
        notes = [
            f"Fitted on {self.training_rows:,} rows and tested on {self.test_rows:,}. p compares "
            f"each method with OE on the same rows. Silhouette and ARI rise as the labels form "
            f"clusters. General quality is {self.general_quality}.",
            *(f"{method} could not run: {why}" for method, why in self.skipped.items()),
            self.finding,
        ]
        wrapped = (textwrap.fill(printable(note), 88) for note in notes)
        return "\n\n".join([table_text(self._table(), "<>>>>>>>"), *wrapped])

    def to_json(self) -> dict[str, Any]:
        return {
            "finding": self.finding,
            "training_rows": self.training_rows,
            "test_rows": self.test_rows,
            "general_quality": self.general_quality,
            "settings": dict(self.settings),
            "skipped": dict(self.skipped),
            "notes": list(self.notes),
            "results": [asdict(result) for result in self.results],
        }


def number_text(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def p_text(value: float | None, prefix: str = "") -> str:
    if value is None:
        return ""
    return f"{prefix}< 0.001" if value < 0.001 else f"{prefix and prefix + '= '}{value:.3f}"
