"""Finding the wordnet that a user means, or any that this machine has."""

import os
from collections.abc import Iterator
from pathlib import Path

from vecsmith.errors import MissingFileError, ResourceError
from vecsmith.files.reading import StrPath
from vecsmith.lexicon.database import database_in, read_database
from vecsmith.lexicon.wordnet import WordNet

WN_LEXICON = "omw-en:1.4"  # WordNet 3.0, as the wn library names it
_INSTALLING = (
    "Install one with `sudo apt install wordnet-base` (Debian, Ubuntu) or "
    f"`python -m wn download {WN_LEXICON}` (anywhere), or name its folder with --wordnet."
)


class NoWordNetError(ResourceError):
    """None of the usual places has a wordnet."""


def own_folder() -> Path:
    """Where the demo keeps the WordNet that it fetched."""
    import platformdirs

    return platformdirs.user_cache_path("vecsmith") / "wordnet"


def usual_folders() -> Iterator[Path]:
    yield from (
        Path(os.environ[name]) for name in ("WNSEARCHDIR", "WNHOME") if os.environ.get(name)
    )
    yield Path("/usr/share/wordnet")
    for parent in ("/usr/share", "/usr/local", "/usr/local/share"):
        yield from sorted(Path(parent).glob("[Ww]ord[Nn]et-*"))
    yield from (Path("/opt/homebrew/opt/wordnet"), Path("/usr/local/opt/wordnet"))
    yield Path(os.path.expanduser("~/nltk_data/corpora/wordnet"))
    yield own_folder()


def load_wordnet(source: StrPath | None = None) -> WordNet:
    """Read a database folder, or a lexicon of the `wn` library; else try the usual places."""
    for folder in usual_folders() if source is None else [Path(source)]:
        if database := database_in(folder):
            return read_database(database)
    if source is not None and os.path.exists(source):
        raise MissingFileError(
            f"{source} is not a WordNet database: a folder that holds data.noun."
        )

    from vecsmith.lexicon import wn_library

    found = (
        wn_library.installed("en") if source is None else wn_library.installed(None, str(source))
    )
    if found:
        return wn_library.read_installed(found[-1])
    if source is None:
        raise NoWordNetError(f"No wordnet was found. {_INSTALLING}")
    others = ", ".join(wn_library.installed()) or "none"
    raise MissingFileError(
        f"{source} is neither a folder nor a lexicon of the wn library (installed: {others}). "
        f"{_INSTALLING}"
    )
