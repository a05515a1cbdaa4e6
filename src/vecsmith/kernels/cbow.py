"""CBOW: the mean of a window meets the targets, and each of its words takes the mean's move.

Examples go in small batches of neighbours. A batch reads its words once, into running sums, so
a window's sum is a difference of two rows. It notes each move at the two ends of its window, and
a last running sum hands the moves to the words. No loop depends on the size of a window.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.kernels.compiling import inlined, kernel
from vecsmith.kernels.lesson import (
    Lesson,
    Weights,
    input_at,
    prefetch_input,
    prefetch_targets,
    rate_at,
    scores_to_slopes,
    targets_of,
)
from vecsmith.kernels.rows import address_of, clear_row
from vecsmith.kernels.simd import VECTOR_BYTES, keep_loop_rolled, load, splat, store
from vecsmith.kernels.step import move_one, score_one
from vecsmith.kernels.windows import CENTRE, LEFT, RIGHT

BATCH = 16
_GROUPS_AHEAD = 2


class Scratch(NamedTuple):
    """One thread's working rows, all zero at first."""

    sums: NDArray[np.float32]  # row i: the batch's first i words; longer than any window
    edges: NDArray[np.float32]  # row i: the move of word i less that of the word before; as long
    means: NDArray[np.float32]  # two rows
    move: NDArray[np.float32]  # one row
    octets: NDArray[np.float32]  # one for each group of a batch


@inlined
def _next_batch(examples: Any, first: int, scratch: Scratch) -> tuple[int, int, int]:
    """Where the batch from example `first` stops, and the span of words that it touches."""
    stop, left, right = first + 1, examples[first, LEFT], examples[first, RIGHT]
    while stop < min(first + BATCH, len(examples)):
        wider_left, wider_right = min(left, examples[stop, LEFT]), max(right, examples[stop, RIGHT])
        if wider_right - wider_left >= len(scratch.sums):
            break
        stop, left, right = stop + 1, wider_left, wider_right
    return stop, left, right


@inlined
def _extend_sum(sums: Any, i: int, word: int, width: int) -> None:
    before, after = address_of(sums, i), address_of(sums, i + 1)
    for at in range(0, width, VECTOR_BYTES):
        keep_loop_rolled()
        store(after, at, load(before, at) + load(word, at))


@inlined
def _window_rows(table: Any, window: Any, start: int) -> tuple[int, int, int, int]:
    """The rows of `table` where a window starts, breaks for its centre, goes on, and ends."""
    left, right = address_of(table, window[LEFT] - start), address_of(table, window[RIGHT] - start)
    centre = window[CENTRE] - start
    return left, address_of(table, centre), address_of(table, centre + 1), right


@inlined
def _take_mean(sums: Any, window: Any, start: int, mean: int, width: int) -> None:
    left, gap, resume, right = _window_rows(sums, window, start)
    scale = splat(1 / (window[RIGHT] - window[LEFT] - 1))
    for at in range(0, width, VECTOR_BYTES):
        keep_loop_rolled()
        both_sides = (load(gap, at) - load(left, at)) + (load(right, at) - load(resume, at))
        store(mean, at, both_sides * scale)


@inlined
def _note_move(edges: Any, window: Any, start: int, move: int, width: int) -> None:
    """Note the move for every word of the window but its centre, and clear it."""
    left, gap, resume, right = _window_rows(edges, window, start)
    for at in range(0, width, VECTOR_BYTES):
        keep_loop_rolled()
        step = load(move, at)
        store(move, at, splat(0.0))
        store(left, at, load(left, at) + step)
        store(gap, at, load(gap, at) - step)
        store(resume, at, load(resume, at) + step)
        store(right, at, load(right, at) - step)


@inlined
def _hand_out(edges: Any, i: int, word: int, width: int) -> None:
    """Give word i its move, carry that on to the next row, and clear its own."""
    here, following = address_of(edges, i), address_of(edges, i + 1)
    for at in range(0, width, VECTOR_BYTES):
        keep_loop_rolled()
        step = load(here, at)
        store(here, at, splat(0.0))
        store(following, at, load(following, at) + step)
        store(word, at, load(word, at) + step)


@kernel
def train_cbow(weights: Weights, lesson: Lesson, scratch: Scratch) -> float:
    """Learn a lesson whose windows are uncut, and return its summed loss."""
    width, examples, bounds = weights.width, lesson.examples, lesson.group_bounds
    octets, move = scratch.octets, address_of(scratch.move, 0)
    loss, first = 0.0, 0
    while first < len(examples):
        stop, left, right = _next_batch(examples, first, scratch)
        base, rate = bounds[first], rate_at(lesson, first)
        for position in range(left, right):
            _extend_sum(scratch.sums, position - left, input_at(weights, lesson, position), width)

        # Each example is scored one turn before it moves, so that neither waits for a result.
        for example in range(first, stop + 1):
            if example < stop:
                mean = address_of(scratch.means, example % 2)
                prefetch_input(weights, lesson, example, right - left)
                _take_mean(scratch.sums, examples[example], left, mean, width)
                for group in range(bounds[example], bounds[example + 1]):
                    prefetch_targets(weights, lesson, group + _GROUPS_AHEAD, 0)
                    scores = score_one(mean, targets_of(weights, lesson, group), width)
                    store(address_of(octets, group - base), 0, scores)
                    prefetch_targets(weights, lesson, group + _GROUPS_AHEAD, 1)
                    loss += scores_to_slopes(
                        weights, lesson, group, rate, octets[group - base :][:1]
                    )
            if example > first:
                mean = address_of(scratch.means, (example - 1) % 2)
                for group in range(bounds[example - 1], bounds[example]):
                    targets = targets_of(weights, lesson, group)
                    move_one(mean, move, targets, octets[group - base], width)
                    prefetch_targets(weights, lesson, group + 1 + _GROUPS_AHEAD, 2)
                _note_move(scratch.edges, examples[example - 1], left, move, width)

        for position in range(left, right):
            _hand_out(scratch.edges, position - left, input_at(weights, lesson, position), width)
        clear_row(address_of(scratch.edges, right - left), width)
        first = stop
    return loss
