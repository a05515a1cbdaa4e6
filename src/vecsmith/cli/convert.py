from typing import Annotated

import typer

from vecsmith import api
from vecsmith.cli import options
from vecsmith.cli.output import mention
from vecsmith.cli.progress import progress_bar
from vecsmith.core.progress import Progress
from vecsmith.formats.loading import load
from vecsmith.formats.saving import Format, files_written, format_for


def convert(
    source: Annotated[str, typer.Argument(metavar="IN", help="A model in any supported format.")],
    output: Annotated[str, typer.Argument(metavar="OUT", help="The file to write.")],
    to: Annotated[
        Format | None, typer.Option(help="The format.", show_default="by OUT's suffix, else native")
    ] = None,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Write a model in another format."""
    options.check_model_output(output, force, to)
    kind = format_for(output, to)
    with progress_bar() as progress:
        progress(Progress("Reading", 0, None, ""))
        model = load(source, limit=limit, encoding=encoding)
        progress(Progress("Writing", 0, None, ""))
        api.save(model, output, kind)
    files = " and ".join(map(str, files_written(output, kind)))
    mention(f"Saved {files} ({kind}): {len(model):,} words in {model.dim:,} dimensions.")
