"""The logistic loss and its slope, for eight scores at once and without branches."""

from typing import Any

from vecsmith.kernels.compiling import inlined
from vecsmith.kernels.simd import fma, low_bits_as_exponent, magnitude, where_less
from vecsmith.kernels.simd import splat_octet as constant

_LOG2_E = 1.4426950408889634
# Adding this rounds a small float to a whole number, and leaves that plus 127 in the low bits.
_ROUNDER = 1.5 * 2**23 + 127
# Slopes stay above 2**-30, so that their products never become slow subnormal numbers.
_LEAST_EXPONENT = -30.0


@inlined
def _exp_of_minus(x: Any) -> Any:
    """exp(-x) for x >= 0, as 2**whole times a polynomial of the fraction."""
    exponent, least = x * constant(-_LOG2_E), constant(_LEAST_EXPONENT)
    exponent = where_less(exponent, least, least, exponent)
    rounded = exponent + constant(_ROUNDER)
    fraction = exponent - (rounded - constant(_ROUNDER))
    power = fma(fraction, constant(0.00967222), constant(0.05592245))
    power = fma(fraction, power, constant(0.24022227))
    power = fma(fraction, power, constant(0.69312098))
    return fma(fraction, power, constant(1.0)) * low_bits_as_exponent(rounded)


@inlined
def _log_of_one_plus(x: Any) -> Any:
    """log(1 + x) for x in [0, 1]."""
    ratio = fma(x, constant(0.03136801), constant(-0.13411436))
    ratio = fma(x, ratio, constant(0.28781049))
    ratio = fma(x, ratio, constant(-0.49134332))
    return x * fma(x, ratio, constant(0.99943457))


@inlined
def loss_and_slope(margin: Any) -> tuple[Any, Any]:
    """-log sigmoid(margin), and its negated derivative sigmoid(-margin), both within 1e-4."""
    zero, one = constant(0.0), constant(1.0)
    tail = _exp_of_minus(magnitude(margin))
    loss = _log_of_one_plus(tail) - where_less(margin, zero, margin, zero)
    return loss, where_less(margin, zero, one, tail) / (one + tail)
