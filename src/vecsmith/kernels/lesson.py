"""What the skip-gram and CBOW kernels are given, and the ways in which both read it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.kernels.compiling import inlined
from vecsmith.kernels.logistic import loss_and_slope
from vecsmith.kernels.rows import Rows, address_of, locate, prefetch_row
from vecsmith.kernels.simd import (
    keep_loop_rolled,
    lane,
    load_float,
    load_octet,
    magnitude,
    octet_of,
    splat_octet,
    store,
    store_float,
    total,
    where_less,
)
from vecsmith.kernels.step import GROUP, Six
from vecsmith.kernels.windows import CENTRE

# The words of a window pull on a target all at once, where one by one they would stop as its
# score came right. Up to this sum of g that is harmless; past it, a window of like words
# overshoots and training runs away.
SAFE_PULL = 0.25


class Weights(NamedTuple):
    inputs: Rows
    outputs: Rows
    width: int  # the bytes of a row that hold its vector, in whole machine vectors
    biased: bool  # whether a bias follows those bytes in each output row


class Lesson(NamedTuple):
    """The examples of one chunk, each with its groups of targets."""

    words: NDArray[np.int32]
    examples: NDArray[np.int32]
    rows: NDArray[np.int32]
    signs: NDArray[np.int8]
    group_bounds: NDArray[np.int64]  # example i has the groups from entry i to entry i + 1
    first_rate: float
    last_rate: float


@inlined
def rate_at(lesson: Lesson, example: int) -> float:
    fall = (lesson.first_rate - lesson.last_rate) / len(lesson.examples)
    return lesson.first_rate - fall * example


@inlined
def input_at(weights: Weights, lesson: Lesson, position: int) -> Any:
    return locate(weights.inputs, lesson.words[position])


@inlined
def targets_of(weights: Weights, lesson: Lesson, group: int) -> Six:
    out, rows = weights.outputs, lesson.rows[group]
    a, b, c = locate(out, rows[0]), locate(out, rows[1]), locate(out, rows[2])
    return a, b, c, locate(out, rows[3]), locate(out, rows[4]), locate(out, rows[5])


@inlined
def prefetch_input(weights: Weights, lesson: Lesson, example: int, ahead: int) -> None:
    position = min(lesson.examples[example, CENTRE] + ahead, len(lesson.words) - 1)
    prefetch_row(input_at(weights, lesson, position), weights.width)


@inlined
def prefetch_targets(weights: Weights, lesson: Lesson, group: int, third: int) -> None:
    """Fetch two of a group's rows. All six at once would stall on the few misses in flight."""
    rows = lesson.rows[min(group, len(lesson.rows) - 1)]
    prefetch_row(locate(weights.outputs, rows[2 * third]), weights.width)
    prefetch_row(locate(weights.outputs, rows[2 * third + 1]), weights.width)


@inlined
def _biases_of(targets: Six, width: int) -> Any:
    a, b, c, d, e, f = targets
    first_three = load_float(a + width), load_float(b + width), load_float(c + width)
    last_three = load_float(d + width), load_float(e + width), load_float(f + width)
    return octet_of(first_three + last_three)


@inlined
def _limit_pull(octets: NDArray[np.float32], g_sums: Any, most: float) -> Any:
    """Scale down the g of each target whose sum of them is too large, and return the new sums."""
    limit, pull = splat_octet(most), magnitude(g_sums)
    scale = limit / where_less(pull, limit, limit, pull)
    for i in range(len(octets)):
        keep_loop_rolled()
        store(address_of(octets, i), 0, scale * load_octet(address_of(octets, i), 0))
    return scale * g_sums


@inlined
def scores_to_slopes(
    weights: Weights, lesson: Lesson, group: int, rate: float, octets: NDArray[np.float32]
) -> Any:
    """Turn the scores in `octets` into the g of `step`, move the biases, and return the loss."""
    s = lesson.signs[group]
    signs = octet_of((s[0], s[1], s[2], s[3], s[4], s[5]))
    biases = losses = g_sums = splat_octet(0.0)
    if weights.biased:
        biases = _biases_of(targets_of(weights, lesson, group), weights.width)
    for i in range(len(octets)):
        keep_loop_rolled()
        loss, slope = loss_and_slope(signs * (load_octet(address_of(octets, i), 0) + biases))
        g = slope * (signs * splat_octet(rate))
        store(address_of(octets, i), 0, g)
        losses, g_sums = losses + loss, g_sums + g
    if len(octets) * rate > SAFE_PULL:
        g_sums = _limit_pull(octets, g_sums, max(SAFE_PULL, 2 * rate))
    if weights.biased:
        for place in range(GROUP):
            bias = locate(weights.outputs, lesson.rows[group, place]) + weights.width
            store_float(bias, load_float(bias) + lane(g_sums, place))
    return total(losses * magnitude(signs))
