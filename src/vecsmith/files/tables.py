"""The one reader of tables: CSV, TSV, JSON Lines and xlsx, as people save them.

Every cell is text, so labels such as `NA` and `007` stay as they were typed.
"""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from vecsmith.errors import FormatError
from vecsmith.files.reading import (
    MAX_LINE_CHARACTERS,
    StrPath,
    decoding,
    numbered_lines,
    open_input,
    read_lines,
    split_at_archive,
)
from vecsmith.files.workbooks import sheets_of
from vecsmith.files.writing import content_suffix

SEPARATORS = "\t;,|"
HEADER_SEARCH_ROWS = 50
_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx")

Names = Mapping[str, Sequence[str]]
NumberedRows = Iterator[tuple[int, list[str]]]


class Row(NamedTuple):
    number: int  # the line, or the row of the sheet, on which it starts
    cells: dict[str, str]  # by role; an optional column that the table lacks is absent


def is_table(path: StrPath) -> bool:
    file, part = split_at_archive(path)
    return content_suffix(path) in _SUFFIXES or bool(part and content_suffix(file) == ".xlsx")


def read_table(
    path: StrPath,
    columns: Names,
    *,
    optional: Names | None = None,
    encoding: str | None = None,
) -> Iterator[Row]:
    """The rows that are not empty. `columns` lists the names for each role, such as "text".

    The first name that the table has counts, in any letter case.
    A sheet is chosen as "book.xlsx/Sheet 2".
    """
    file, part = split_at_archive(path)
    sheet = part if content_suffix(file) == ".xlsx" else None
    with open_input(file if sheet else path) as source, source.seekable_file() as stream:
        table = Table(source.name, columns, optional or {})
        yield from table.read(stream, encoding, sheet)


def read_texts(path: StrPath, column: str | None, encoding: str | None = None) -> Iterator[str]:
    """The text column of a table, or the lines of any other file."""
    if is_table(path) or column:
        return (
            row.cells["text"]
            for row in read_table(path, {"text": [column or "text"]}, encoding=encoding)
        )
    return read_lines(path, encoding)


class Table:
    """The columns that are wanted from one file."""

    def __init__(self, name: str, columns: Names, optional: Names) -> None:
        self._name, self._required = name, columns
        self._keys = {
            role: list(map(_key, names)) for role, names in {**optional, **columns}.items()
        }

    def read(self, stream: IO[bytes], encoding: str | None, sheet: str | None) -> Iterator[Row]:
        start = stream.read(8)
        stream.seek(0)
        if start.startswith(b"PK"):
            yield from self._from_workbook(stream, sheet)
        elif start.startswith(b"\xd0\xcf\x11\xe0"):
            raise FormatError(
                f"{self._name} is an old or locked Excel file. Save it as xlsx or CSV."
            )
        else:
            with decoding(self._name, stream, encoding, newline="") as text:
                is_json = "".join(text.read(4096).split()).startswith(('{"', '[{"', "{}"))
                yield from self._from_json(text) if is_json else self._from_separated(text)

    def _from_workbook(self, stream: IO[bytes], sheet: str | None) -> Iterator[Row]:
        with sheets_of(self._name, stream, sheet) as sheets:
            heads = {name: list(islice(rows, HEADER_SEARCH_ROWS)) for name, rows in sheets.items()}
            fitting = [name for name, head in heads.items() if self._find_header(head)]
            if len(fitting) > 1:
                raise FormatError(
                    f"{self._name} has these columns on several sheets: {', '.join(fitting)}. "
                    f"Choose one, as in {self._name}/{fitting[0]}"
                )
            if not fitting:
                raise self._no_header(chain(*heads.values()))
            yield from self._below_header(chain(heads[fitting[0]], sheets[fitting[0]]), None)

    def _from_separated(self, text: IO[str]) -> Iterator[Row]:
        text.seek(0)
        lines = list(islice(numbered_lines(self._name, text), HEADER_SEARCH_ROWS))
        heads = {sep: [(n, split_line(line, sep)) for n, line in lines] for sep in SEPARATORS}
        headers = {sep: found for sep, head in heads.items() if (found := self._find_header(head))}
        if not headers:
            raise self._no_header(
                max(heads.values(), key=lambda head: sum(len(c) for _, c in head))
            )
        separator = max(headers, key=lambda sep: (len(headers[sep][1]), sep == ","))
        first, header = headers[separator]
        # Many TSV files know nothing of quoting, and lists of texts need none.
        may_be_bare = separator == "\t" or len(header) == 1
        is_quoted = not may_be_bare or self._is_well_quoted(text, first, separator)
        rows = self._separated_rows(text, first, separator, is_quoted)
        if len(header) == 1:
            rows = ((number, cells and [separator.join(cells)]) for number, cells in rows)
        yield from self._below_header(rows, separator)

    def _is_well_quoted(self, text: IO[str], first: int, separator: str) -> bool:
        try:
            for _ in self._separated_rows(text, first, separator, is_quoted=True):
                pass
        except FormatError:
            return False
        return True

    def _separated_rows(
        self, text: IO[str], first: int, separator: str, is_quoted: bool
    ) -> NumberedRows:
        text.seek(0)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        reader = csv.reader(
            (line for number, line in numbered_lines(self._name, text) if number >= first),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
            skipinitialspace=separator != "\t",
            strict=True,
        )
        number = first
        try:
            for cells in reader:
                yield number, cells
                number = first + reader.line_num
        except csv.Error as error:
            raise FormatError(
                f"{self._name}, line {number}: a quoted cell does not end properly ({error}). "
                'Inside quotes, write a quotation mark twice: "".'
            ) from None

    def _find_header(self, rows: Iterable[tuple[int, list[str]]]) -> tuple[int, list[str]] | None:
        """The first row that names the most of the wanted columns, and all the required ones."""
        fitting = [row for row in rows if self._required.keys() <= self._named(row[1]).keys()]
        return max(fitting, key=lambda row: len(self._named(row[1])), default=None)

    def _named(self, header: Sequence[str]) -> dict[str, str]:
        """The heading, as a key, of each role that has one."""
        present = set(map(_key, header))
        found = {role: [key for key in keys if key in present] for role, keys in self._keys.items()}
        return {role: keys[0] for role, keys in found.items() if keys}

    def _below_header(self, rows: NumberedRows, separator: str | None) -> Iterator[Row]:
        head = list(islice(rows, HEADER_SEARCH_ROWS))
        if not (found := self._find_header(head)):
            raise self._no_header(head)
        first, header = found
        places = self._places(header)
        for number, cells in chain(head, rows):
            is_repeated_header = len(header) > 1 and cells == header  # where files were joined
            # In a table of one column, "" is an empty text; anywhere else such a row is a gap.
            is_gap = not any(map(str.strip, cells)) and not (
                separator and len(header) == 1 and cells
            )
            if number <= first or is_gap or is_repeated_header:
                continue
            if separator and any(map(str.strip, cells[len(header) :])):
                raise FormatError(
                    f"{self._name}, line {number} has {len(cells)} cells under {len(header)} "
                    f"headings. Put quotes around a cell that holds {separator!r}."
                )
            cells += [""] * (len(header) - len(cells))
            yield Row(number, {role: cells[place].strip() for role, place in places.items()})

    def _places(self, header: Sequence[str]) -> dict[str, int]:
        keys, named = [_key(cell) for cell in header], self._named(header)
        for key in named.values():
            if keys.count(key) > 1:
                raise FormatError(f"{self._name} has two columns named {key!r}. Rename one.")
        return {role: keys.index(key) for role, key in named.items()}

    def _from_json(self, text: IO[str]) -> Iterator[Row]:
        for number, record in self._json_records(text):
            if not isinstance(record, dict):
                raise FormatError(f"{self._name}, line {number}: expected a JSON object.")
            names, values = list(record), list(record.values())
            if not record:
                continue
            if not self._find_header([(number, names)]):
                raise self._no_header([(number, names)], f", line {number}")
            cells = {role: values[place] for role, place in self._places(names).items()}
            if any(isinstance(cell, list | dict) for cell in cells.values()):
                raise FormatError(f"{self._name}, line {number}: a cell holds a list or an object.")
            yield Row(number, {role: _json_text(cell) for role, cell in cells.items()})

    def _json_records(self, text: IO[str]) -> Iterator[tuple[int, Any]]:
        text.seek(0)
        is_array = text.read(4096).lstrip().startswith("[")
        text.seek(0)
        parse = json.JSONDecoder(
            parse_int=str, parse_float=str, parse_constant=lambda _: None
        ).decode
        for number, line in [(1, text.read())] if is_array else numbered_lines(self._name, text):
            try:
                parsed = parse(line) if line.strip() else {}
            except (json.JSONDecodeError, RecursionError) as error:
                line_number = getattr(error, "lineno", 1) if is_array else number
                cause = getattr(error, "msg", "nested too deeply")
                raise FormatError(
                    f"{self._name}, line {line_number}: not JSON ({cause})."
                ) from None
            yield from enumerate(parsed, 1) if is_array else [(number, parsed)]

    def _no_header(self, rows: Iterable[tuple[int, list[str]]], where: str = "") -> FormatError:
        filled = [[cell.strip()[:40] for cell in cells if cell.strip()] for _, cells in rows]
        likely = max(filled[:10], key=len, default=[])
        if not likely:
            return FormatError(f"{self._name} is empty.")
        missing = [role for role in self._required if role not in self._named(likely)]
        role = (missing or list(self._required))[0]
        return FormatError(
            f"{self._name}{where} has no column {self._required[role][0]!r}; its headings seem "
            f"to be {', '.join(map(repr, likely[:12]))}. Name the right one with "
            f"--{role}-column, or add a row of headings."
        )


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line, read leniently."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"), [])
    except csv.Error:
        return []


def _key(heading: str) -> str:
    return " ".join(heading.replace("\ufeff", "").casefold().split())


def _json_text(value: str | bool | None) -> str:
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value)
