"""The weights on the GPU, and starting the kernels of learning.cu on them."""

import os
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

import cupy
import numpy as np

from vecsmith.core.display import size_text
from vecsmith.errors import ResourceError
from vecsmith.kernels.lesson import Lesson
from vecsmith.training.engines import Job

P = lambda k, v: float(os.environ.get(k, v))

MOST_WARPS = 2048
_EXAMPLES_PER_WARP = 64  # at least, so that a small corpus has few warps
_SAFE_PULL = 1.0  # the sum of the rates at which warps may move one row at the same moment
_COUNTING_THREADS = 256
_LESSON_BYTES = 500_000_000


class GpuLearner:
    def __init__(self, job: Job, most_warps: int = 0) -> None:
        self._on_host, (_, _, width, is_biased) = job.matrices[:2], job.matrices
        needed = sum(matrix.nbytes for matrix in self._on_host) + _LESSON_BYTES
        if needed > (free := cupy.cuda.Device().mem_info[0]):
            raise ResourceError(
                f"Training needs {size_text(needed)} on the GPU, and {size_text(free)} is free. "
                "Lower --dim or --max-vocab, or train on the CPU."
            )
        self._on_gpu = [cupy.empty(matrix.shape, np.float32) for matrix in self._on_host]
        lessons, self._most_warps = job.lessons, most_warps or int(P("WARPS", MOST_WARPS))
        settings = {"DIM": width, "IS_CBOW": int(lessons.is_cbow), "BIAS": width * is_biased}
        module = cupy.RawModule(
            code=files("vecsmith.cuda").joinpath("learning.cu").read_text("utf-8"),
            options=tuple(f"-D{name}={value}" for name, value in settings.items()),
        )
        self._count, self._learn = map(module.get_function, ("count_uses", "learn"))
        self._copying = cupy.cuda.Stream(non_blocking=True)
        # The steps that one use of an input row, and of an output row, stands for.
        self._steps_per_use = lessons.context, 1 if lessons.is_cbow else lessons.context

    def learn(self, lessons: Iterable[Lesson]) -> Iterator[float]:
        """The loss of each. After the last, the host's weights are current."""
        for on_gpu, on_host in zip(self._on_gpu, self._on_host, strict=True):
            on_gpu.set(on_host)
        running: list[tuple[Any, Lesson]] = []  # the lesson's arrays must outlive its kernel
        for lesson in lessons:
            with self._copying:  # while the last lesson runs
                sent = lesson._replace(
                    **{n: cupy.asarray(getattr(lesson, n)) for n in lesson._fields[:5]}
                )
            self._copying.synchronize()
            yield from (float(losses.get().sum()) for losses, _ in running)
            running = [(self._start(sent), sent)]
        yield from (float(losses.get().sum()) for losses, _ in running)
        for on_gpu, on_host in zip(self._on_gpu, self._on_host, strict=True):
            on_gpu.get(out=on_host)

    def _start(self, lesson: Lesson) -> Any:
        """Returns at once, with an array that will hold the loss of each warp."""
        size = len(lesson.examples)
        warps = int(np.clip(size // _EXAMPLES_PER_WARP, 1, self._most_warps))
        losses, sides = cupy.zeros(warps, np.float64), []
        if not size:
            return losses
        used = lesson.words, lesson.rows
        for matrix, rows, steps in zip(self._on_gpu, used, self._steps_per_use, strict=True):
            uses, blocks = cupy.zeros(len(matrix), np.int32), -(-rows.size // _COUNTING_THREADS)
            self._count((blocks,), (_COUNTING_THREADS,), (rows, np.int64(rows.size), uses))
            # At any moment, a row with u uses is in the hands of (warps - 1) * u / size others.
            safe = P("SAFE", _SAFE_PULL) * size / max(warps - 1, 1e-9) / (lesson.first_rate * steps)
            sides += [matrix, np.int64(matrix.shape[1]), uses, np.float32(min(safe, 2**31))]
        rates = np.float32(lesson.first_rate), np.float32(lesson.last_rate)
        self._learn((warps,), (32,), (*sides, *lesson[:5], np.int64(size), *rates, losses))
        return losses
