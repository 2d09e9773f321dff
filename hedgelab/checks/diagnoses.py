"""Mistakes that can be recognised in any exercise.

Each function sees one part of the result on all cases at once, as (got, expected) pairs, and
names a mistake only if it explains every one of them.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hedgelab.checks.spec import Wrong

Pairs = list[tuple[np.ndarray, np.ndarray]]
Close = Callable[[Any, Any], bool]

LOG_FACTORS = [math.log(b) ** power for b in (2, 10) for power in (-2, -1, -0.5, 0.5, 1, 2)]
POWERS = {1: "times", -1: "divided by", 0.5: "times the root of", -0.5: "divided by the root of"}
ROWS = {
    "only the first entry or row is ever wrong": slice(1, None),
    "only the last entry or row is ever wrong": slice(None, -1),
    "the first entry or row is always right": slice(1),
    "the last entry or row is always right": slice(-1, None),
}
# What the result is, and two things that are then equal.
RELATIONS: dict[str, tuple[str, Callable[[Any, Any], tuple[Any, Any]]]] = {
    "squared": ("is the square of the target. Is a root missing?", lambda x, y: (x, y**2)),
    "root": ("is the square root of the target.", lambda x, y: (x**2, y)),
    "inverted": ("is 1 over the target.", lambda x, y: (1 / x, y)),
    "complement": ("is 1 minus the target.", lambda x, y: (1 - x, y)),
    "reversed": ("is in the reverse order.", lambda x, y: (x[::-1], y)),
    "running-total": (
        "is a running total, where each round's own value is wanted.",
        lambda x, y: (np.diff(x, axis=0, prepend=0), y),
    ),
    "per-round": (
        "has each round's own value, where a running total is wanted.",
        lambda x, y: (x, np.diff(y, axis=0, prepend=0)),
    ),
}


def of_shape(pairs: Pairs, inputs: list[list[Any]], fact: str) -> Wrong:
    """Why the shapes differ. `fact` says how, and `inputs` holds each case's arguments."""
    if all(got.shape == want.shape[::-1] for got, want in pairs):
        return Wrong("transposed", f"{fact} It is transposed: its axes are in the other order.")
    if all(_other_axis(*pair, arguments) for pair, arguments in zip(pairs, inputs, strict=True)):
        advice = "That is the length of an input's other axis. Is a step missing, or along the "
        advice += "wrong axis? Axis 0 runs over the rows and axis 1 over the columns."
        return Wrong("wrong-axis", f"{fact} {advice}")
    if all(_broadcasts(got, want) for got, want in pairs):
        advice = "NumPy would broadcast one to the other, which hides errors later on."
        return Wrong("broadcast", f"{fact} {advice}")
    if right := sum(got.shape == want.shape for got, want in pairs):
        fact += f" The shape is right on {right} of {len(pairs)} inputs. What is special about this"
        fact += " one? Work out the length of each part that you build."
    return Wrong("wrong-shape", fact)


def _other_axis(got: np.ndarray, want: np.ndarray, arguments: list[Any]) -> bool:
    tables = [a.shape for a in arguments if isinstance(a, np.ndarray)]
    lengths = got.shape + want.shape
    return got.ndim == want.ndim == 1 and (lengths in tables or lengths[::-1] in tables)


def _broadcasts(got: np.ndarray, want: np.ndarray) -> bool:
    if got.squeeze().shape == want.squeeze().shape:
        return True
    if got.ndim == 0 or want.ndim == 0:  # A number broadcasts to anything, so ask for more.
        return bool(np.isclose(got, want).all())
    return all(
        m == n or 1 in (m, n) for m, n in zip(got.shape[::-1], want.shape[::-1], strict=False)
    )


def not_finite(got: np.ndarray, label: str, some_expected: bool) -> Wrong:
    """The usual causes of a NaN or an infinity where a number is expected."""
    if some_expected:
        hint = f"The {label} has NaN or an infinity where a number belongs. Other entries "
        return Wrong("not-finite", f"{hint}should be NaN, so compare the places.")
    what = "NaN" if np.isnan(got).any() else "an infinite value"
    hint = (
        f"The {label} contains {what}. It may come from the input, or from a starting value that "
        "is never replaced. Or look for a division by zero, the log or root of a number that is "
        "too small, or an overflow or underflow in exp."
    )
    return Wrong("not-finite", hint)


def extent(parts: dict[str, dict[int, Any]], failing: int, cases: int, close: Close) -> str:
    """What is known of an answer whose mistake has no name: where it is right and where not."""
    hint = f"The result has the right form, but wrong values on {failing} of {cases} inputs. "
    wrong = {k: [pair for pair in x.values() if not close(*pair)] for k, x in parts.items()}
    if right := [label for label, pairs in wrong.items() if parts[label] and not pairs]:
        hint += f"These parts are always right: {', '.join(right)}. "
    misses = [pair for pairs in wrong.values() for pair in pairs]
    if misses and all(np.allclose(x, y, rtol=0.01, atol=0, equal_nan=True) for x, y in misses):
        hint += "Every value is within 1% of the target. "
    for label, pairs in wrong.items():
        arrays = [(got, want) for got, want in pairs if want.ndim]
        long = sum(len(want) > 2 for _, want in arrays)
        for where, rows in ROWS.items():
            if long > 1 and all(close(got[rows], want[rows]) for got, want in arrays):
                hint += f"In the {label}, {where}. "
                break
    return hint + "Work the input below by hand, and print each of your steps beside it."


def of_values(pairs: Pairs, inputs: list[dict[str, Any]], label: str, close: Close) -> Wrong | None:
    """Why finite results of the right shape differ, if there is a simple reason."""
    if sum(not close(*pair) for pair in pairs) < 2:  # One case fits too many stories.
        return None
    if all(close(-got, want) for got, want in pairs):
        return Wrong("sign", f"The {label} has the wrong sign: it is minus the target.")
    found = _of_distributions(pairs, label) or _of_constants(pairs, label, close)
    found = found or _of_shifts(pairs, label, close) or _of_functions(pairs, label, close)
    return found or _of_inputs(pairs, inputs, label, close)


def _of_functions(pairs: Pairs, label: str, close: Close) -> Wrong | None:
    if len({x for _, want in pairs for x in np.unique(want)}) < 4:  # Few values fit anything.
        return None
    for name, (fact, relation) in RELATIONS.items():
        with suppress(ValueError, IndexError):  # a relation for arrays, on a number
            if all(close(*relation(got, want)) for got, want in pairs):
                return Wrong(name, f"The {label} {fact}")
    return None


def _of_inputs(
    pairs: Pairs, inputs: list[dict[str, Any]], label: str, close: Close
) -> Wrong | None:
    """A factor that is one of the arguments, or a table's number of rows or columns."""
    factors: dict[str, list[float]] = defaultdict(list)
    for arguments in inputs:
        for name, x in arguments.items():
            if isinstance(x, int | float):
                factors[f"`{name}`"].append(x)
            elif isinstance(x, np.ndarray) and x.ndim:
                factors[f"the length of `{name}`"].append(len(x))
                factors[f"the number of columns of `{name}`"].append(x.shape[-1])
    for name, xs in factors.items():
        for power, verb in POWERS.items():
            scaled = zip(pairs, np.array(xs, dtype=float) ** power, strict=False)
            if len(xs) == len(pairs) and all(close(got, want * x) for (got, want), x in scaled):
                return Wrong("input-factor", f"The {label} is the target {verb} {name}.")
    return None


def _of_distributions(pairs: Pairs, label: str) -> Wrong | None:
    def sums_to_one(x: np.ndarray, axis: int) -> bool:
        return np.allclose(x.sum(axis), 1, atol=1e-6)

    if not all(want.ndim and (want >= 0).all() and sums_to_one(want, -1) for _, want in pairs):
        return None
    if all(sums_to_one(got, -1) for got, _ in pairs):
        return None
    if all(got.ndim == 2 and sums_to_one(got, 0) for got, _ in pairs):
        hint = f"The {label} is normalised along the wrong axis: columns sum to 1, not rows."
        return Wrong("wrong-axis", hint)
    if all((got == 0).all(axis=-1).any() for got, _ in pairs if not sums_to_one(got, -1)):
        hint = f"In the {label}, a distribution is all zeros, where it must sum to 1. "
        return Wrong("not-normalised", f"{hint}Was it never filled in, or did it underflow?")
    always = all(not sums_to_one(got, -1) for got, want in pairs if not np.allclose(got, want))
    start = "The" if always else "On some inputs, the"
    hint = f"{start} chances or weights in the {label} do not sum to 1. "
    if all(np.allclose(got / got.sum(-1, keepdims=True), want) for got, want in pairs):
        hint += "Their ratios are right, but they are not normalised."
    else:
        hint += "On some inputs their ratios are wrong too, so normalising is not enough."
    return Wrong("not-normalised", hint)


def _of_constants(pairs: Pairs, label: str, close: Close) -> Wrong | None:
    got, want = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    if len(np.unique(want[np.abs(want) > 1e-9].round(9))) < 2:
        return None
    largest = np.abs(want).argmax()
    factor, offset = got[largest] / want[largest], np.median(got - want)

    def explains(guess: np.ndarray) -> bool:  # A loose tolerance alone would fit any small error.
        return np.allclose(guess - want, got - want, rtol=0.05)

    if abs(factor) > 1e-9 and close(got / factor, want) and explains(factor * want):
        fact = f"The {label} is off by a constant factor: it is {factor:.4g} times the target."
        if np.isclose(factor, LOG_FACTORS, rtol=1e-4).any():
            advice = (
                "A logarithm to the wrong base does that, or a stray or missing ln 2 or ln 10. "
            )
            advice += "np.log is the natural logarithm, and np.log2 counts bits."
            return Wrong("log-base", f"{fact} {advice}")
        return Wrong("constant-factor", fact)
    if close(got - offset, want) and explains(want + offset):
        return Wrong("constant-offset", f"The {label} is off by a constant amount, {offset:+.4g}.")
    return None


def _of_shifts(pairs: Pairs, label: str, close: Close) -> Wrong | None:
    if not all(want.ndim for _, want in pairs):
        return None
    first, rest = slice(None, -1), slice(1, None)
    for name, whose, ours, theirs in [
        ("early", "next", first, rest),
        ("late", "previous", rest, first),
    ]:
        overlaps = [(got[ours], want[theirs]) for got, want in pairs]
        varied = any(len(want) > 1 and not (want == want[0]).all() for _, want in overlaps)
        if varied and all(close(*overlap) for overlap in overlaps):
            return Wrong(
                f"shifted-{name}",
                f"Apart from one end, each entry of the {label} is the target's {whose} one, as if "
                f"it came one round {name}. Check where the counting starts, and what each entry "
                "may use.",
            )
    return None
