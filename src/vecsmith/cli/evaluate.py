from typing import Annotated

import typer

from vecsmith import api
from vecsmith.cli import options
from vecsmith.cli.output import print_json
from vecsmith.cli.progress import progress_bar
from vecsmith.evaluation.analogies import Rule
from vecsmith.formats.loading import load


def evaluate(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Several are scored on the same items.")
    ],
    similarity: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Lines of two words and a rating. Repeatable."),
    ] = None,
    analogies: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Lines of four words, under ': section'. Repeatable."),
    ] = None,
    analogy_words: Annotated[
        int, typer.Option(metavar="N", help="Ask and answer among the first N words; 0 for all.")
    ] = api.ANALOGY_WORDS,
    rule: Annotated[Rule, typer.Option(help="How analogies are solved.")] = "3cosadd",
    encoding: options.Encoding = None,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """Score models on similarity ratings and analogies."""
    with progress_bar() as progress:
        report = api.evaluate(
            {name: load(path, limit=limit) for name, path in api.short_names(models).items()},
            similarity=similarity or (),
            analogies=analogies or (),
            analogy_words=analogy_words or None,
            analogy_rule=rule,
            encoding=encoding,
            progress=progress,
        )
    if as_json:
        print_json(report.to_json())
    else:
        print(report)
