"""A failing input as text, with the expected result beside the student's."""

from typing import Any

import numpy as np

from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import Outcome
from hedgelab.checks.plain import decode

# A rounded input could have another answer. Of these digits, only those needed are shown.
EXACT = 17


def example(exercise: Exercise, case: int, outcome: Outcome) -> list[str]:
    lines = []
    if arguments := decode(exercise.cases[case], learners=True):
        lines += ["", "The smallest input that shows it:"]
    for name, argument in zip(exercise.parameters, arguments, strict=False):
        lines += _columns([f"  {name} ="], _show(argument, EXACT), gap=1)
    if not outcome.problem:
        expected = decode(exercise.expected[case]) if exercise.verifier is None else None
        got, want = _show(outcome.value), _show(expected)
        if got == want and not outcome.modified:  # The difference is in the later digits.
            got, want = _show(outcome.value, digits=12), _show(expected, digits=12)
        got, want = ["Got:", *got], ["Expected:", *want]
        if exercise.verifier is None:
            wide = max(map(len, want)) + max(map(len, got)) > 70
            got = [*want, *got] if wide else _columns(want, got, gap=6)
        lines += ["", *got]
    if outcome.modified:
        lines += ["", "A function must leave its input as it was. Print it after a call, to see."]
    if outcome.printed:
        lines += ["", "On this input, your code's printing began:"]
        lines += [f"  {line}" for line in outcome.printed.splitlines()[:8]]
    return lines


def _show(value: Any, digits: int = 5) -> list[str]:
    def listing(items: list[str]) -> str:
        tall = any("\n" in item for item in items) or all(item[:1] == "[" for item in items)
        joint = ",\n" if tall else ", "
        return joint.join(items[:12] + ["..."] * (len(items) > 12)).replace("\n", "\n ")

    def text(x: Any) -> str:
        if isinstance(x, dict):
            return "{" + listing([f"{key!r}: {text(item)}" for key, item in x.items()]) + "}"
        if isinstance(x, list | tuple):
            body = listing([text(item) for item in x])
            return f"[{body}]" if isinstance(x, list) else f"({body})"
        if isinstance(x, np.ndarray):
            entries = np.array2string(x, 80, digits, separator=", ", threshold=60, edgeitems=3)
            return entries + f"\nof shape {x.shape}" * (x.size > 60)
        if isinstance(x, float):  # Rounded before its point, a number would still look exact.
            whole = len(f"{x:.0f}") if abs(x) < 1e16 else 0  # Beyond that, repr shows an exponent.
            x = float(f"{x:.{max(digits + 1, whole)}g}")
        return repr(x)[:200]

    lines = text(value).splitlines()
    return [line[:200] for line in lines[:30]] + ["..."] * (len(lines) > 30)


def _columns(left: list[str], right: list[str], gap: int) -> list[str]:
    width, height = max(map(len, left)) + gap, max(len(left), len(right))
    left, right = (side + [""] * (height - len(side)) for side in (left, right))
    return [(a.ljust(width) + b).rstrip() for a, b in zip(left, right, strict=True)]
