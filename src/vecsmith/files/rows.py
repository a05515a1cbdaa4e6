"""Files of short rows with no fixed headings, such as word pairs, with any usual separator."""

import re
from collections.abc import Callable

from vecsmith.files.reading import StrPath, read_lines
from vecsmith.files.tables import SEPARATORS, split_line
from vecsmith.files.workbooks import is_workbook, read_first_sheet

Rows = list[tuple[int, list[str]]]
MOST_TITLE_ROWS = 20
_SAMPLE_ROWS = 500
_CELL_BREAK = re.compile(r'"?\s*[,;，]\s*"?')


def read_rows(path: StrPath, encoding: str | None, fits: Callable[[list[str]], bool]) -> Rows:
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
    """One word or phrase a line. Further cells count as words too, so a file of pairs will do."""
    rows = read_rows(path, encoding, lambda cells: True)
    return [word for _, cells in rows for cell in cells for word in _CELL_BREAK.split(cell) if word]
