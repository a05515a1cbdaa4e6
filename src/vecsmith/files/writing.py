"""Writing outputs so that a failure at any moment leaves the earlier file whole."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from vecsmith.errors import FileError, VecsmithError
from vecsmith.files.reading import StrPath

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def content_suffix(path: StrPath) -> str:
    """The suffix that says what a file holds: ".txt" for "A.TXT.gz"."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED_SUFFIXES else name.suffix


def check_output(path: StrPath, *, overwrite: bool) -> None:
    """Fail now if writing to `path` would fail, or is not allowed, after a long job."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise FileError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if os.path.exists(path) and not overwrite:
        raise FileError(f"{path} already exists. Add --force to replace it.")
    with _writing_errors(path):
        target = Path(path).resolve()
        if not target.parent.is_dir():
            raise FileError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        tempfile.TemporaryFile(dir=target.parent).close()
        with suppress(FileNotFoundError):
            target.stat()  # fails for a name that is too long


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"Cannot make the folder {folder}: {error.strerror}.") from error


@contextmanager
def open_output(path: StrPath) -> Iterator[IO[bytes]]:
    """A stream that replaces `path` once the block ends well, compressed if the suffix says so."""
    check_output(path, overwrite=True)
    target, suffix = Path(path).resolve(), Path(path).suffix.lower()
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        with _writing_errors(path):
            with open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                if suffix in COMPRESSED_SUFFIXES:
                    from xopen import xopen

                    with xopen(file, "wb", threads=0, format=suffix[1:]) as packed:
                        yield packed
                else:
                    yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _writing_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except VecsmithError:
        raise
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
