"""Scores, which never travel without the number of items behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from vecsmith.core.display import printable, table_text


@dataclass(frozen=True)
class Score:
    """One model on one test.

    The test asks `asked` items, and this model could answer `covered` of them. The value is over
    the `answered` items that every compared model covers; it is None where they are too few.
    """

    test: str
    metric: str
    model: str
    value: float | None
    asked: int
    covered: int
    answered: int
    correct: int | None = None
    sections: tuple["Score", ...] = ()
    note: str = ""

    def __str__(self) -> str:
        if self.correct is None:
            return f"{_number(self.value)} on {self.answered:,} of {self.asked:,} pairs"
        return (
            f"{_number(self.value)}: {self.correct:,} of {self.answered:,} answered, "
            f"{self.correct:,} of {self.asked:,} asked"
        )


@dataclass(frozen=True, repr=False)
class Report:
    """The scores, test by test and then model by model. Print it for a table."""

    scores: tuple[Score, ...]

    def __iter__(self) -> Iterator[Score]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: int) -> Score:
        return self.scores[index]

    def __repr__(self) -> str:
        tests = groupby(self.scores, key=lambda score: (score.test, score.metric))
        return "\n\n".join(_test_text(list(scores)) for _, scores in tests)

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(score) for score in self.scores]


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _test_text(scores: Sequence[Score]) -> str:
    first, are_several = scores[0], len(scores) > 1
    title = f"{first.test}: {first.metric}" + (f", {first.note}" if first.note else "")
    rows = [
        ["", s.model, str(s), f"(covers {s.covered:,} alone)" if are_several else ""]
        for s in scores
    ]
    text = f"{printable(title)}\n{table_text(rows)}"
    if len(first.sections) > 1:
        header = ["", "section", "asked", "answered", *(score.model for score in scores)]
        sections = [
            ["", same[0].test, f"{same[0].asked:,}", f"{same[0].answered:,}"]
            + [_number(section.value) for section in same]
            for same in zip(*(score.sections for score in scores), strict=True)
        ]
        text += "\n\n" + table_text([header, *sections], "<<" + ">" * len(header))
    return text
