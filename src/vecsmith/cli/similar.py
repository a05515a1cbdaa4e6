from typing import Annotated

import typer

from vecsmith.cli import options
from vecsmith.cli.output import explain_query, print_neighbours
from vecsmith.core.embeddings import Metric
from vecsmith.formats.loading import load


def similar(
    model: options.Model,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Several are added up.")],
    minus: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Subtract a word. Repeatable.")
    ] = None,
    top: options.Top = 10,
    metric: Annotated[Metric, typer.Option(help="How nearness is measured.")] = "cosine",
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """List the words nearest to a word, or to a sum of words."""
    vectors = load(model, limit=limit)
    neighbours = vectors.most_similar(words, minus or (), top, metric)
    explain_query(vectors, [*words, *(minus or ())])
    print_neighbours(neighbours, as_json=as_json)
