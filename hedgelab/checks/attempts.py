"""Call an answer on an exercise's cases in this process, and judge it."""

import re
import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hedgelab.checks.calling import call
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import FATAL, Verdict, judge, targets
from hedgelab.checks.results import finite, standard
from hedgelab.checks.slips import FOR_A_VERIFIER, FOR_AN_ERROR, FOR_THE_LINE, THOROUGH, find_slip

NOT_FINITE = "The result has NaN or an infinity where a number belongs."
BY_RESULTS = (
    "This hint comes from your results, which other faults can give too. If it does not fit your "
    "code, follow the input below through it."
)
TROUBLES = {
    "over": "overflows to infinity here",
    "under": "underflows to 0 here",
    "divide": "returns an infinity here, as log(0) and 1 / 0 do",
    "invalid": "makes a NaN here, as it does of 0 / 0, 0 * inf, inf - inf or log(-1)",
}


def attempt(exercise: Exercise, function: Any, explain: bool = True) -> Verdict:
    """The verdict. With `explain`, the faulty line is looked for too."""
    outcomes = []
    for arguments in exercise.cases:
        # Time on the wall is never less than the processor time that the grader counts.
        outcomes.append(call(function, arguments, exercise.forbid, clock=time.monotonic))
        if outcomes[-1].get("problem") in FATAL:
            break
    verdict = judge(exercise, outcomes)
    known = [*FATAL, "modified-input", "missing-nan", "swapped"]
    named = any(verdict.mistake == mistake["name"] for mistake in exercise.mistakes)
    settled = verdict.passed or verdict.untouched or (verdict.mistake in known and not named)
    if settled or exercise.proof or not explain:
        return verdict
    return _explained(exercise, function, verdict, named)


def _explained(exercise: Exercise, function: Any, verdict: Verdict, named: bool) -> Verdict:
    """The verdict with what the code itself shows, which replaces any general advice."""
    assert verdict.outcome
    case, outcome = verdict.case or 0, verdict.outcome
    if exercise.verifier:
        effort = FOR_A_VERIFIER
    elif named:
        effort = FOR_THE_LINE
    else:
        effort = FOR_AN_ERROR if outcome.error else THOROUGH
    if outcome.problem:
        numerical = outcome.error == "ZeroDivisionError"
    else:  # Where NaN is expected, the first one that NumPy makes may well be right.
        stray = finite(targets(exercise)[case]) and not finite(standard(outcome.value))
        numerical = stray and (named or verdict.mistake == "not-finite")
    origin = _origin_of_nan(function, exercise.cases[case]) if numerical else ""
    remarks, slip = find_slip(exercise, function, case, effort)
    if verdict.mistake == "wrong-value":
        hint = f"{remarks}\n\n{slip or verdict.hint}".strip()
        return replace(verdict, mistake="slip" if slip else verdict.mistake, hint=hint)
    hint = NOT_FINITE if verdict.mistake == "not-finite" and (origin or slip) else verdict.hint
    if named and not slip:
        slip = BY_RESULTS
    return replace(verdict, hint="\n\n".join(filter(None, [hint, origin, slip, remarks])))


def _origin_of_nan(function: Any, case: list[Any]) -> str:
    """Where NumPy first meets each kind of trouble on this case."""

    def strictly(kind: str, *arguments: Any) -> None:
        with np.errstate(all="ignore", **{kind: "raise"}):  # type: ignore[arg-type]
            function(*arguments)

    lines: list[str] = []
    for kind, trouble in TROUBLES.items():
        outcome = call(partial(strictly, kind), case)
        found = re.search(r"encountered in ([\w ]+)(.*)", outcome.get("message", ""), re.DOTALL)
        # An underflow is harmless unless it is in exp, and no overflow explains more.
        if found and (kind != "under" or (found[1] == "exp" and not lines)):
            lines.append(f"NumPy's {found[1]} {trouble}:{found[2]}")
    return "\n".join(lines)
