"""The files of a study's folder."""

from pathlib import Path

from vecsmith.errors import FileError
from vecsmith.files.reading import StrPath
from vecsmith.files.writing import check_output
from vecsmith.studies.results import ORIGINAL, REFINED

RESULTS_FILE = "study.json"


def model_file(folder: Path, method: str) -> Path:
    return folder / f"{method.lower()}.safetensors"


def picture_file(folder: Path, method: str) -> Path:
    return folder / f"{method.lower()}.png"


def prepare_folder(folder: StrPath, *, overwrite: bool) -> Path:
    """Make the folder, and fail now if its files could not be written."""
    folder = Path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    pictures = [picture_file(folder, method) for method in (ORIGINAL, *REFINED)]
    for path in (folder / RESULTS_FILE, *(model_file(folder, m) for m in REFINED), *pictures):
        check_output(path, overwrite=overwrite)
    return folder
