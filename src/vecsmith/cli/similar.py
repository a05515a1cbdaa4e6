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
    prototypes: Annotated[
        bool, typer.Option("--prototypes", help="List the nearest prototypes in place of words.")
    ] = False,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """List the words nearest to a word, or to a sum of words."""
    vectors = load(model, limit=limit)
    if prototypes:
        listed = vectors.with_prototypes(words=False)
        plus, less = (
            [
                term if term in listed.vocab else vectors[vectors.query_words(term)].mean(axis=0)
                for term in side
            ]
            for side in (words, minus or ())
        )
        print_neighbours(listed.most_similar(plus, less, top, metric), as_json=as_json)
        return
    terms = [*words, *(minus or ())]
    if vectors.prototypes and not set(terms).isdisjoint(vectors.prototypes.names):
        vectors = vectors.with_prototypes()
    neighbours = vectors.most_similar(words, minus or (), top, metric)
    explain_query(vectors, terms)
    print_neighbours(neighbours, as_json=as_json)
