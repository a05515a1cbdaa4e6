"""Where and from what a run goes, as against what it learns."""

from dataclasses import dataclass
from typing import Literal, get_args

from vecsmith.core.checks import require_choice, require_whole
from vecsmith.core.embeddings import Embeddings
from vecsmith.errors import SettingError
from vecsmith.files.reading import StrPath
from vecsmith.training.settings import CBOW, GloVe, Method, Prediction, SkipGram

Device = Literal["cpu", "cuda"]
MAX_WORKERS = 1024
MAX_GPU_DIM = 1024  # a lane holds its share of thirteen rows in registers


@dataclass(frozen=True)
class RunOptions:
    init: Embeddings | None = None
    freeze: bool = False
    checkpoint: StrPath | None = None
    resume: bool = False
    ray: str | None = None
    workers: int | None = None
    device: Device = "cpu"

    def check(self, method: Method) -> None:
        require_choice("device", self.device, get_args(Device))
        if self.workers is not None:
            require_whole("workers", self.workers, 1, MAX_WORKERS)
        for option, needed in (("freeze", "init"), ("resume", "checkpoint"), ("workers", "ray")):
            if getattr(self, option) and not getattr(self, needed):
                hint = " For cores of this machine, use --threads." if option == "workers" else ""
                raise SettingError(f"--{option} needs --{needed}.{hint}")
        for option in ("init", "checkpoint", "ray"):
            if getattr(self, option) and not isinstance(method, Prediction | GloVe):
                raise SettingError(f"--method {method.name} has no use for --{option}.")
        if self.device == "cuda":
            if not isinstance(method, SkipGram | CBOW) or self.ray or self.init:
                raise SettingError(
                    "--device cuda trains skipgram and cbow, without --ray or --init."
                )
            require_whole("dim, with --device cuda,", method.dim, 1, MAX_GPU_DIM)
