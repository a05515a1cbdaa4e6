"""Skip-gram: every word of a window meets the same targets, so each target row is fetched once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsmith.kernels.compiling import kernel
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
from vecsmith.kernels.rows import address_of
from vecsmith.kernels.simd import keep_loop_rolled, store
from vecsmith.kernels.step import move_one, move_two, score_one, score_two
from vecsmith.kernels.windows import CENTRE, LEFT, RIGHT

_WORDS_AHEAD = 12  # input rows are fetched this many words before they become the centre


class Scratch(NamedTuple):
    """Room for one window."""

    context: NDArray[np.intp]  # the rows of its words
    octets: NDArray[np.float32]  # their scores, and then the g that those give


@kernel
def train_skipgram(weights: Weights, lesson: Lesson, scratch: Scratch) -> float:
    """Learn a lesson and return its summed loss."""
    context, octets, width, loss = scratch.context, scratch.octets, weights.width, 0.0
    for example in range(len(lesson.examples)):
        prefetch_input(weights, lesson, example, _WORDS_AHEAD)
        window, count = lesson.examples[example], 0
        for position in range(window[LEFT], window[RIGHT]):
            keep_loop_rolled()
            context[count] = input_at(weights, lesson, position)
            count += position != window[CENTRE]
        last, rate = count - 1, rate_at(lesson, example)

        for group in range(lesson.group_bounds[example], lesson.group_bounds[example + 1]):
            targets = targets_of(weights, lesson, group)
            prefetch_targets(weights, lesson, group + 1, 0)
            for i in range(0, last, 2):
                first, second = score_two(context[i], context[i + 1], targets, width)
                store(address_of(octets, i), 0, first)
                store(address_of(octets, i + 1), 0, second)
            if count % 2:
                store(address_of(octets, last), 0, score_one(context[last], targets, width))

            prefetch_targets(weights, lesson, group + 1, 1)
            loss += scores_to_slopes(weights, lesson, group, rate, octets[:count])

            prefetch_targets(weights, lesson, group + 1, 2)
            for i in range(0, last, 2):
                move_two(context[i], context[i + 1], targets, (octets[i], octets[i + 1]), width)
            if count % 2:
                move_one(context[last], context[last], targets, octets[last], width)
    return loss
