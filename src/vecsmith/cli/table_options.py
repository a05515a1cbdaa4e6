"""The options that say how a labelled table is read."""

from typing import Annotated, Any

import typer


def _option(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Tables", **settings)


Labelled = Annotated[
    str, typer.Argument(metavar="LABELLED", help="A table of text, label and perhaps keyword.")
]
TextColumn = Annotated[
    str | None, _option(metavar="NAME", help="Holds the texts.", show_default="text")
]
LabelColumn = Annotated[
    str | None, _option(metavar="NAME", help="Holds the labels.", show_default="label")
]
KeywordColumn = Annotated[
    str | None,
    _option(metavar="NAME", help="Holds the word that a text is about.", show_default="keyword"),
]
NoKeywords = Annotated[bool, _option("--no-keywords", help="Use the texts alone.")]


def reading_options(
    text: str | None, keyword: str | None, no_keywords: bool, encoding: str | None
) -> dict[str, Any]:
    """What `read_labelled` and `read_unlabelled` both take."""
    return {
        "text_column": text,
        "keyword_column": keyword,
        "keywords": not no_keywords,
        "encoding": encoding,
    }
