"""A GPU as the hardware of a run. The cores still cut the windows and draw the noise."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import cupy

from vecsmith.cuda.learner import GpuLearner
from vecsmith.errors import ResourceError
from vecsmith.kernels.lesson import Lesson
from vecsmith.training.chunks import Chunk, chunk_size
from vecsmith.training.engines import ChunkLearner, Cores, Job
from vecsmith.training.lessons import Lessons, Tally

_WORK_SHARE = 0.1  # of a chunk's work, which is left to a core


@dataclass(frozen=True)
class Gpu(Cores):
    def __post_init__(self) -> None:
        try:
            cupy.cuda.runtime.getDeviceCount()
        except RuntimeError as error:
            raise ResourceError(
                f"--device cuda found no usable NVIDIA GPU ({error}). It needs a driver for "
                "CUDA 13; check with nvidia-smi."
            ) from error

    @property
    def races(self) -> bool:
        return False

    @property
    def facts(self) -> dict[str, Any]:
        return {"device": "cuda"}

    def chunk_tokens(self, lessons: Lessons, all_tokens: int) -> int:
        return chunk_size(lessons.work_per_token * _WORK_SHARE, all_tokens, 1)

    def word2vec(self, job: Job) -> ChunkLearner:
        learner, waiting = GpuLearner(job), deque[Tally]()

        def prepare(chunk: Chunk) -> tuple[Lesson, Tally]:
            lesson = job.lessons.lesson(job.corpus, chunk)
            return lesson, job.lessons.tally(chunk, lesson, 0)

        def lessons_of(chunks: Iterable[Chunk]) -> Iterator[Lesson]:
            for lesson, tally in self.workers.map(prepare, chunks):
                waiting.append(tally)
                yield lesson

        return lambda chunks: (
            waiting.popleft()._replace(loss=loss) for loss in learner.learn(lessons_of(chunks))
        )
