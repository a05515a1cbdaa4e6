from typing import Annotated

import typer

from vecsmith import api
from vecsmith.cli import options
from vecsmith.cli.progress import progress_bar
from vecsmith.core.display import printable
from vecsmith.formats.loading import load
from vecsmith.refinement.settings import AlignmentMethod, WordNetAlignment

app = typer.Typer(no_args_is_help=True, help="Align a model with meaning.")


@app.command()
def wordnet(
    model: options.Model,
    output: options.Output,
    method: Annotated[AlignmentMethod, typer.Option()] = WordNetAlignment.method,
    wordnet: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="A database folder, or a lexicon of the wn library such as oewn:2024.",
            show_default="the usual places",
        ),
    ] = None,
    limit: options.Limit = None,
    force: options.Force = False,
) -> None:
    """Draw together the words that a wordnet relates."""
    settings = WordNetAlignment(method=method, wordnet=wordnet)
    options.check_model_output(output, force)
    with progress_bar() as progress:
        aligned = api.refine(load(model, limit=limit), settings, progress=progress)
        api.save(aligned, output)
    step = aligned.history[-1]
    covered = step["words_covered"]
    print(
        printable(
            f"{step['lexicon']} covers {covered:,} of {len(aligned):,} words "
            f"({covered / len(aligned):.0%}) with {step['pairs']:,} pairs. Saved {output}."
        )
    )
