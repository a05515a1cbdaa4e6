"""Files of short rows with no fixed headings, such as word pairs, with any usual separator."""

import re
from collections.abc import Callable

from vecsmith.files.reading import StrPath, read_lines
from vecsmith.files.separated import SEPARATORS, split_line
from vecsmith.files.workbooks import is_workbook, read_first_sheet

NumberedCells = list[tuple[int, list[str]]]
MOST_TITLE_ROWS = 20
_SAMPLE_ROWS = 500
_CELL_BREAK = re.compile(r'"?\s*[,;，]\s*"?')


def read_rows(
    path: StrPath, encoding: str | None, fits: Callable[[list[str]], bool]
) -> NumberedCells:
    """The rows that are no comments, cut at the separator under which the most of them fit."""

    def cells_of(line: str, separator: str) -> list[str]:
        cells = line.split() if separator == " " else split_line(line, separator)
        return [cell.strip() for cell in cells]

    if is_workbook(path):
        rows = [(number, list(map(str.strip, cells))) for number, cells in read_first_sheet(path)]
    else:
        lines = list(read_lines(path, encoding))
        separator = max(
            SEPARATORS + " ",
            key=lambda sep: sum(fits(cells_of(line, sep)) for line in lines[:_SAMPLE_ROWS]),
        )
        rows = [(number, cells_of(line, separator)) for number, line in enumerate(lines, 1)]
    return [(n, cells) for n, cells in rows if any(cells) and not _is_comment(cells, fits)]


def _is_comment(cells: list[str], fits: Callable[[list[str]], bool]) -> bool:
    first = next(filter(None, cells))
    return first.startswith("#") and (first.split()[0].strip("#") == "" or not fits(cells))


def read_words(path: StrPath, encoding: str | None = None) -> list[str]:
    """One word or phrase a line, or the first column of a sheet. A word may hold a comma."""
    rows = read_rows(path, encoding, lambda cells: True)
    words = (next(filter(None, cells)) for _, cells in rows)
    return [word for word in map(_without_empty_cells, words) if word]


def read_all_words(path: StrPath, encoding: str | None = None) -> list[str]:
    """Every cell, whole and in its parts, where a word too many does less harm than one missed."""
    cells = [cell for _, row in read_rows(path, encoding, lambda cells: True) for cell in row]
    parts = (part for cell in cells for part in _CELL_BREAK.split(cell))
    return list(filter(None, dict.fromkeys([*cells, *parts])))


def _without_empty_cells(line: str) -> str:
    """Spreadsheets pad a row with separators. One alone is a word."""
    return line if len(line) == 1 else line.strip(",;")
