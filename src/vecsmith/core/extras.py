"""What to say when an optional package is missing."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from vecsmith.errors import ResourceError


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Around the imports of an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ResourceError(
            f"{feature} needs the package {(error.name or '').partition('.')[0]}. In vecsmith's "
            f"folder, run: pip install '.[{extra}]'"
        ) from error


def require_extra(extra: str, feature: str, *packages: str) -> None:
    with needing_extra(extra, feature):
        for package in packages:
            import_module(package)
