"""Rows of text, with labels and keywords where the user has them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from vecsmith.core.display import counted, some_of
from vecsmith.core.splitting import respell
from vecsmith.errors import DataError, FormatError, warn
from vecsmith.files.reading import StrPath, read_lines
from vecsmith.files.tables import is_table, read_table


class Example(NamedTuple):
    text: str
    label: str = ""
    keyword: str = ""
    line: int = 0  # of the file; for rows given in Python, their place from 1


@dataclass(frozen=True, repr=False)
class Examples(Sequence[Example]):
    """A sequence of rows, each with `text`, `label`, `keyword` and its `line` in the file."""

    source: str
    rows: tuple[Example, ...]
    notes: tuple[str, ...] = ()  # the warnings that they gave, which a report repeats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return self.rows[index]

    def __iter__(self) -> Iterator[Example]:
        return iter(self.rows)

    def __repr__(self) -> str:
        return f"<Examples: {counted(len(self), 'row')} of {self.source}>"

    @property
    def labels(self) -> list[str]:
        """The distinct labels, sorted."""
        return sorted({row.label for row in self})

    @property
    def have_keywords(self) -> bool:
        return any(row.keyword for row in self)

    @cached_property
    def text_keys(self) -> list[str]:
        """Equal for texts that differ only in case, spacing or punctuation."""
        return [" ".join(re.findall(r"\w+", row.text.casefold())) or row.keyword for row in self]

    def pick(self, places: Iterable[Any]) -> "Examples":
        return replace(self, rows=tuple(self.rows[place] for place in places))

    def without_keywords(self) -> "Examples":
        return replace(self, rows=tuple(row._replace(keyword="") for row in self))

    def noting(self, note: str) -> "Examples":
        warn(note)
        return replace(self, notes=(*self.notes, note))

    def where(self, places: Iterable[Any]) -> str:
        """For a message: "reviews.csv, row 3, 9 and 2 more"."""
        return f"{self.source}, row {some_of([self.rows[place].line for place in places])}"


Rows = StrPath | Examples | Iterable[Any]


def read_labelled(
    source: Rows,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    keyword_column: str | None = None,
    keywords: bool = True,
    encoding: str | None = None,
) -> Examples:
    """Read a table with the columns text, label and perhaps keyword; word and category do too.

    In place of a file, give (text, label) or (text, label, keyword) tuples, or dicts.
    """
    if isinstance(source, str | os.PathLike):
        wanted = {"text": text_column, "label": label_column}
        examples = _from_table(source, wanted, keyword_column, encoding)
    else:
        examples = _from_python(source, is_labelled=True)
    if unlabelled := [place for place, row in enumerate(examples) if not row.label]:
        rows = counted(len(unlabelled), "row")
        examples = examples.noting(f"Left out {rows} with no label: {examples.where(unlabelled)}.")
    examples = examples.pick(place for place, row in enumerate(examples) if row.label)
    examples = _noting_alike_labels(examples)
    if not examples:
        raise DataError(f"There is no labelled row in {examples.source}.")
    return examples if keywords else examples.without_keywords()


def _noting_alike_labels(examples: Examples) -> Examples:
    """They may be typing slips, or grades such as "A" and "a": only the user knows."""
    spellings: dict[str, list[str]] = {}
    for label in examples.labels:
        plain = " ".join(respell(label).casefold().split()).rstrip(".。")
        spellings.setdefault(plain, []).append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            note = f"{examples.source} has the labels {some_of(alike)}, which count as different."
            examples = examples.noting(note)
    return examples


def read_unlabelled(
    source: Rows,
    *,
    text_column: str | None = None,
    keyword_column: str | None = None,
    keywords: bool = True,
    encoding: str | None = None,
) -> Examples:
    """A table, a file with one text a line, or texts. Empty ones keep their places."""
    if not isinstance(source, str | os.PathLike):
        examples = _from_python(source, is_labelled=False)
    elif is_table(source) or text_column or keyword_column:
        examples = _from_table(source, {"text": text_column}, keyword_column, encoding)
    else:
        lines = enumerate(read_lines(source, encoding), 1)
        examples = Examples(os.fspath(source), tuple(Example(text, line=n) for n, text in lines))
    return examples if keywords else examples.without_keywords()


_USUAL_NAMES = {"text": ("text", "word"), "label": ("label", "category")}


def _from_table(
    path: StrPath,
    wanted: Mapping[str, str | None],
    keyword_column: str | None,
    encoding: str | None,
) -> Examples:
    columns = {role: (name,) if name else _USUAL_NAMES[role] for role, name in wanted.items()}
    if keyword_column:
        columns["keyword"] = (keyword_column,)
    table = read_table(path, columns, optional={"keyword": ("keyword",)}, encoding=encoding)
    return Examples(os.fspath(path), tuple(Example(**row.cells, line=row.number) for row in table))


def _from_python(items: Iterable[Any], *, is_labelled: bool) -> Examples:
    if isinstance(items, Examples):
        return items
    rows = []
    roles = ("text", "label", "keyword") if is_labelled else ("text", "keyword")
    for number, item in enumerate(items, 1):
        if isinstance(item, Example):
            item = item._asdict()
        elif isinstance(item, str | tuple | list):
            item = dict(zip(roles, [item] if isinstance(item, str) else item, strict=False))
        if not isinstance(item, Mapping) or not {"text", *roles[1:-1]} <= item.keys():
            raise FormatError(
                f"Row {number} should be a tuple of {', '.join(roles)}, or such a dict."
            )
        # None and NaN are how tables in Python leave a cell empty.
        cells = {r: "" if (v := item.get(r)) is None or v != v else str(v) for r in roles}
        rows.append(Example(**cells, line=number))
    return Examples("the given rows", tuple(rows))
