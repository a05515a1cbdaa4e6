"""The options that say how a labelled table is read."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from vecsmith.categories.rows import Examples, read_labelled, read_unlabelled
from vecsmith.cli import options

Labelled = Annotated[
    str, typer.Argument(metavar="LABELLED", help="A table of text, label and perhaps keyword.")
]


def _column(holds: str, usual: str) -> Any:
    text = f"The column that holds {holds}."
    return typer.Option(metavar="NAME", help=text, show_default=usual, rich_help_panel="Tables")


@dataclass(frozen=True)
class Tables:
    text_column: Annotated[str | None, _column("the texts", "text")] = None
    label_column: Annotated[str | None, _column("the labels", "label")] = None
    keyword_column: Annotated[str | None, _column("the word a text is about", "keyword")] = None
    no_keywords: Annotated[
        bool, options.flag("--no-keywords", "Use the texts alone.", "Tables")
    ] = False
    encoding: options.Encoding = None

    def labelled(self, path: str) -> Examples:
        return read_labelled(path, label_column=self.label_column, **self._shared())

    def unlabelled(self, path: str) -> Examples:
        return read_unlabelled(path, **self._shared())

    def _shared(self) -> dict[str, Any]:
        return {
            "text_column": self.text_column,
            "keyword_column": self.keyword_column,
            "keywords": not self.no_keywords,
            "encoding": self.encoding,
        }
