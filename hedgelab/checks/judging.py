"""Reach a verdict on the outcomes of an answer. They are read as data and never trusted."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from hedgelab.checks import diagnoses
from hedgelab.checks.calling import MAX_TEXT
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.plain import decode
from hedgelab.checks.proofs.forms import judge_proof
from hedgelab.checks.results import conform, finite, parts, standard
from hedgelab.checks.spec import Function, Wrong, defined

# Problems that leave no result to look at, then those that a named mistake may explain.
FATAL = ("undefined", "syntax-error", "not-attempted", "forbidden", "timeout", "memory", "crashed")
PROBLEMS = (*FATAL, "error", "wrong-type")


@dataclass(frozen=True)
class Verdict:
    """`hint` gives away no expected value. `case` is the index of the smallest failing case."""

    passed: bool
    mistake: str = ""
    hint: str = ""
    case: int | None = None
    lines: dict[str, float] = field(default_factory=dict)  # of a refuted proof
    outcome: "Outcome | None" = field(default=None, compare=False)  # on that case
    untouched: bool = False  # whether it behaves like the stub


@dataclass(frozen=True)
class Outcome:
    """One outcome of `calling.call`, validated."""

    value: Any = None
    problem: str = ""
    message: str = ""
    error: str = ""
    printed: str = ""
    modified: list[Any] = field(default_factory=list)


def read(data: Any) -> Outcome:
    """The outcome in `data`. Anything that `call` could not have produced counts as a crash."""

    def text(key: str) -> str:
        value = data.get(key)
        safe = value[:MAX_TEXT] if isinstance(value, str) else ""
        return safe.encode(errors="replace").decode()  # JSON can hold lone surrogates

    try:
        match data:
            case {"problem": str(name)} if name in PROBLEMS:
                return Outcome(None, name, text("message"), text("error"), text("printed"))
            case {"value": value}:
                modified = list(data.get("modified", []))
                return Outcome(decode(value), printed=text("printed"), modified=modified)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        pass
    return Outcome(problem="crashed", message="The function gave no result that could be read.")


def close(exercise: Exercise, got: Any, want: Any) -> bool:
    """Whether two arrays or texts agree, in shape too."""
    if not isinstance(want, np.ndarray):
        return bool(got == want)
    tolerance = {"rtol": exercise.rtol, "atol": exercise.atol}
    return got.shape == want.shape and np.allclose(got, want, equal_nan=True, **tolerance)


def same(exercise: Exercise, got: Outcome, want: Outcome) -> bool:
    """Whether two outcomes are the same result, or the same kind of error."""
    if got.problem or want.problem:
        return (got.problem, got.error) == (want.problem, want.error)
    like = standard(want.value)
    try:
        ours = parts(conform(got.value, like))
    except Wrong:
        return False
    return all(close(exercise, ours[label], part) for label, part in parts(like).items())


def targets(exercise: Exercise) -> list[Any]:
    """The expected results in standard form. For a verifier, zeros of the right shapes."""
    if exercise.verifier is None:
        return [standard(decode(data)) for data in exercise.expected]

    def zeros(form: Any) -> Any:
        match form:
            case {"tuple": items}:
                return tuple(map(zeros, items))
            case {"dict": items}:
                return {key: zeros(item) for key, item in items.items()}
        return np.broadcast_to(0.0, form) if isinstance(form, list) else form

    return [zeros(form) for form in exercise.expected]


def judge(exercise: Exercise, outcomes: Any) -> Verdict:
    """The verdict on a list of outcomes, one per case. It may stop short, or be malformed."""
    given = outcomes if isinstance(outcomes, list) else []
    got = [read(given[i] if i < len(given) else None) for i in range(len(exercise.cases))]
    with np.errstate(all="ignore"):
        for stage in (
            _fatal,
            _named,
            _unchanged,
            _errors,
            _modified,
            _proof if exercise.proof else _results,
        ):
            if verdict := stage(exercise, got):
                untouched = _as_given(exercise, got) or verdict.mistake == "not-attempted"
                return replace(verdict, outcome=got[verdict.case or 0], untouched=untouched)
    return Verdict(True)


def _as_given(exercise: Exercise, got: list[Outcome]) -> bool:
    """Whether the outcomes are those of a stub with a bug."""
    pairs = zip(got, exercise.given, strict=True)
    return bool(exercise.given) and all(same(exercise, x, read(y)) for x, y in pairs)


def right_outcomes(exercise: Exercise) -> list[Outcome]:
    """What a right answer gives on each case, for an exercise that is judged by value."""
    return [Outcome(decode(data)) for data in exercise.expected]


def _fail(wrong: Wrong, case: int) -> Verdict:
    return Verdict(False, wrong.name, wrong.hint, case, wrong.lines)


def _fatal(exercise: Exercise, got: list[Outcome]) -> Verdict | None:
    # An error on an earlier case comes first: it may be why the later ones are missing.
    return _errors(exercise, got) if any(outcome.problem in FATAL for outcome in got) else None


def _errors(exercise: Exercise, got: list[Outcome]) -> Verdict | None:
    for i, outcome in enumerate(got):
        if outcome.problem:
            return Verdict(False, outcome.problem, outcome.message, i)
    return None


def _named(exercise: Exercise, got: list[Outcome]) -> Verdict | None:
    """One of the author's mistakes, if it gives the same outcomes."""
    if not exercise.mistakes:
        return None
    right = right_outcomes(exercise)
    failing = [i for i, want in enumerate(right) if not same(exercise, got[i], want)]

    def clean(outcome: Outcome) -> bool:
        return not outcome.problem and finite(standard(outcome.value))

    usable = [i for i, outcome in enumerate(got) if clean(outcome)]
    # The second pass sets aside cases that overflow or raise, since two versions of one mistake
    # can break down differently. It asks for two failing cases in return.
    for strict in (True, False) if failing else ():
        for mistake in exercise.mistakes:
            theirs = [read(o) if o else right[i] for i, o in enumerate(mistake["outcomes"])]
            cases = range(len(got)) if strict else [i for i in usable if clean(theirs[i])]
            evidence = [i for i in failing if i in cases]
            enough = len(evidence) >= (1 if strict else 2)
            if enough and all(same(exercise, got[i], theirs[i]) for i in cases):
                hint = f"{mistake['hint']}\n{got[evidence[0]].message}".strip()
                return Verdict(False, mistake["name"], hint, evidence[0])
    return None


def _unchanged(exercise: Exercise, got: list[Outcome]) -> Verdict | None:
    if exercise.verifier or not _as_given(exercise, got):
        return None
    right = right_outcomes(exercise)
    failing = [i for i, want in enumerate(right) if not same(exercise, got[i], want)]
    hint = "This still behaves like the code you were given. Trace a small input by hand."
    return Verdict(False, "unchanged", hint, failing[0]) if failing else None


def _modified(exercise: Exercise, got: list[Outcome]) -> Verdict | None:
    for i, outcome in enumerate(got):
        names = [name for k, name in enumerate(exercise.parameters) if k in outcome.modified]
        if names:
            hint = (
                f"The function modifies its input `{names[0]}`. Assigning to entries, or using "
                "+=, -=, *= or /= on it or on a slice of it, changes the caller's data."
            )
            return Verdict(False, "modified-input", hint, i)
    return None


def _proof(exercise: Exercise, got: list[Outcome]) -> Verdict | None:
    try:
        judge_proof(exercise.proof, got[0].value)
    except Wrong as wrong:
        return _fail(wrong, 0)
    return None


def _results(exercise: Exercise, got: list[Outcome]) -> Verdict | None:
    """Types on all cases, then shapes, then values."""
    wanted, results = targets(exercise), []
    for i, outcome in enumerate(got):
        try:
            results.append(conform(outcome.value, wanted[i]))
        except Wrong as wrong:
            if outcome.value is None and any(x.value is not None for x in got):
                wrong.hint = "The function returned None on this input, though not on all. "
                wrong.hint += "Follow its path: does a loop or a test end without finding a result?"
            elif outcome.value is None and outcome.printed:
                wrong.hint += " Printing a value does not return it."
            return _fail(wrong, i)

    if all(_swapped(exercise, *pair) for pair in zip(results, wanted, strict=True)):
        return Verdict(False, "swapped", "The two parts of the result are in the wrong order.", 0)

    inputs = decode(exercise.cases, learners=True)
    pairs: dict[str, dict[int, Any]] = {}  # label -> case -> (got, expected)
    for i, result in enumerate(results):
        for label, part in parts(result).items():
            pairs.setdefault(label, {})[i] = (part, parts(wanted[i])[label])
    pairs = {
        label: {i: pair for i, pair in cases.items() if isinstance(pair[1], np.ndarray)}
        for label, cases in pairs.items()
    }

    for label, cases in pairs.items():
        for i, (part, want) in cases.items():
            if exercise.fixed_shape and part.shape != want.shape:
                fact = f"The {label} should be {_shape(want)}, but it is {_shape(part)}."
                arguments = [inputs[k] for k in cases]
                return _fail(diagnoses.of_shape(list(cases.values()), arguments, fact), i)
            if part.ndim != want.ndim:
                hint = f"The {label} should be {want.ndim}-dimensional, but it is {_shape(part)}."
                return Verdict(False, "wrong-shape", hint, i)

    if exercise.verifier is None:
        failing = [
            i for i, r in enumerate(results) if not same(exercise, got[i], Outcome(wanted[i]))
        ]
        return _compare(exercise, pairs, failing, inputs) if failing else None
    return _not_finite(pairs) or _verify(defined(exercise.verifier), results, inputs)


def _swapped(exercise: Exercise, got: Any, want: Any) -> bool:
    """Whether a pair fits its target only when it is turned round."""

    def fits(x: Any, y: Any) -> bool:
        return np.shape(x) == np.shape(y) if exercise.verifier else close(exercise, x, y)

    pair = isinstance(want, tuple) and [type(x) for x in want] == [np.ndarray] * 2
    return pair and all(map(fits, got[::-1], want)) and not all(map(fits, got, want))


def _shape(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def _not_finite(pairs: dict[str, dict[int, Any]]) -> Verdict | None:
    for label, cases in pairs.items():
        for i, (part, want) in cases.items():
            expected = np.isfinite(want) if part.shape == want.shape else True
            if (bad := part[~np.isfinite(part) & expected]).size:
                return _fail(diagnoses.not_finite(bad, label, np.isnan(want).any()), i)
    return None


def _compare(
    exercise: Exercise, pairs: dict[str, dict[int, Any]], failing: list[int], inputs: list[Any]
) -> Verdict:
    """The best explanation of results that have the right shapes but wrong values."""
    agree = partial(close, exercise)
    for label, cases in pairs.items():
        wrong_cases = {i: pair for i, pair in cases.items() if not agree(*pair)}
        blanked = (agree(np.where(np.isnan(y), y, x), y) for x, y in wrong_cases.values())
        if wrong_cases and all(blanked):
            hint = f"The {label} has numbers where it should have NaN. The other entries are right."
            return Verdict(False, "missing-nan", hint, min(wrong_cases))
        clean = {i: pair for i, pair in cases.items() if finite(pair)}
        arguments = [dict(zip(exercise.parameters, inputs[i], strict=False)) for i in clean]
        if wrong := diagnoses.of_values(list(clean.values()), arguments, label, agree):
            others = [x for other in pairs.keys() - {label} for x in pairs[other].values()]
            wrong.hint += " Another part is wrong too." * (not all(agree(*x) for x in others))
            return _fail(wrong, next(i for i, pair in clean.items() if not agree(*pair)))
    # NaN on a later input does not explain wrong numbers on an earlier one.
    first = {label: {i: x[i] for i in x if i == failing[0]} for label, x in pairs.items()}
    hint = diagnoses.extent(pairs, len(failing), len(exercise.cases), agree)
    return _not_finite(first) or Verdict(False, "wrong-value", hint, failing[0])


def _verify(verify: Function, results: list[Any], inputs: list[Any]) -> Verdict | None:
    def floats(x: Any) -> Any:
        if isinstance(x, dict):
            return {key: floats(item) for key, item in x.items()}
        if isinstance(x, tuple):
            return tuple(map(floats, x))
        return float(x) if isinstance(x, np.ndarray) and x.ndim == 0 else x

    for i, result in enumerate(results):
        try:
            verify(floats(result), *inputs[i])
        except Wrong as wrong:
            return _fail(wrong, i)
        except Exception as error:  # such as hl.play refusing losses outside [0, 1]
            hint = f"The result could not be used. {type(error).__name__}: {error}"
            return Verdict(False, "unusable-result", hint[:MAX_TEXT], i)
    return None
