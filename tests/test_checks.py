"""Calling an answer and judging it, on the sample sheet."""

import ast
import json
import math
import re
import sys
import warnings
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hedgelab as hl
from hedgelab import softmin as alias
from hedgelab.checks.attempts import attempt
from hedgelab.checks.calling import MAX_TEXT, call, run_cell
from hedgelab.checks.examples import example
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import Outcome, judge
from hedgelab.checks.leads import leads
from hedgelab.checks.plain import decode, encode
from hedgelab.checks.variants import edited, variants
from hedgelab.classroom.sheets import read_sheet
from hedgelab.classroom.specs import run_sheet

SAMPLE = Path(__file__).parent / "sample" / "00_sample.ipynb"
WORKED = {worked.item.id: worked for worked in run_sheet(read_sheet(SAMPLE))}
WEIGHTS, REGRET, TRAP, LOSS = (worked.exercise() for worked in WORKED.values())
weights, regret, trap, loss = (worked.solution for worked in WORKED.values())


def exercise_for(solution, *cases):
    """An exercise with no named mistakes."""
    data = [[encode(argument) for argument in case] for case in cases]
    expected = [call(solution, case)["value"] for case in data]
    return Exercise("f", "", 1, ["x"], [], 1e-6, 1e-9, None, True, None, data, expected, [])


def unnormalised(losses, eta):
    L = np.cumsum(losses, axis=0) - losses
    return np.exp(-eta * (L - L.min(axis=1, keepdims=True)))


def naive(losses, eta, peek=0):
    w = np.exp(-eta * (np.cumsum(losses, axis=0) - losses * (1 - peek)))
    return w / w.sum(axis=1, keepdims=True)


def scribbles(losses, eta):
    result = weights(losses, eta)
    losses[-1] = 0
    return result


def noisy(losses, eta):
    print("debugging " * 100_000)
    warnings.warn("harmless", stacklevel=1)
    np.log(np.zeros(1))
    return weights(losses, eta)


def endless():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        tuple,
        iter,
        pd.DataFrame,
        np.float32,
        np.longdouble,
        np.asfortranarray,
        lambda p: p.astype(object),
        lambda p: [pd.Series(row) for row in p],
        lambda p: [[np.array(x) for x in row] for row in p],
    ],
)
def test_any_container_is_accepted(convert):
    assert attempt(WEIGHTS, lambda losses, eta: convert(weights(losses, eta))).passed


@pytest.mark.parametrize("convert", [int, float, np.uint8, np.float32, np.array, Fraction])
def test_any_kind_of_number_is_accepted(convert):
    assert attempt(exercise_for(lambda x: 2.0 * x, [1], [4]), lambda x: convert(2 * x)).passed


def test_prints_and_warnings_are_harmless_and_unseen(capsys, recwarn):
    assert attempt(WEIGHTS, noisy).passed
    assert len(call(noisy, WEIGHTS.cases[0])["printed"]) == MAX_TEXT
    assert capsys.readouterr() == ("", "")
    assert not recwarn


def test_an_answer_can_catch_its_own_warnings():
    def careful(x):
        with warnings.catch_warnings(action="error"):
            try:
                return np.log(x)
            except RuntimeWarning:
                return -1.0

    assert attempt(exercise_for(lambda x: math.log(x) if x else -1, [0.0], [2.0]), careful).passed


@pytest.mark.parametrize(
    ("exercise", "answer", "mistake", "phrase"),
    [
        (WEIGHTS, None, "undefined", "not defined"),
        (WEIGHTS, WORKED["sample_weights"].stub, "not-attempted", "not written"),
        (REGRET, WORKED["sample_regret"].stub, "unchanged", "code you were given"),
        (WEIGHTS, partial(naive, peek=1), "current-round", "current round"),
        (WEIGHTS, naive, "not-finite", "underflow"),
        (WEIGHTS, scribbles, "modified-input", "modifies its input `losses`"),
        (WEIGHTS, lambda l, e: print(weights(l, e)), "returned-none", "Printing"),
        (WEIGHTS, lambda l, e: weights(l, e).T, "transposed", "transposed"),
        (WEIGHTS, lambda l, e: weights(l, e)[-1], "broadcast", "broadcast"),
        (WEIGHTS, lambda l, e: weights(np.vstack([l, l]), e), "wrong-shape", "shape (2, 2)"),
        (WEIGHTS, unnormalised, "not-normalised", "not normalised"),
        (WEIGHTS, lambda l, e: (w := unnormalised(l, e)) / w.sum(0), "wrong-axis", "wrong axis"),
        (WEIGHTS, lambda l, e: [[1], [1, 2]], "wrong-type", "rectangular"),
        (WEIGHTS, lambda l, e: weights(l, e).astype(str), "wrong-type", "numbers"),
        (WEIGHTS, lambda l, e: weights(l, e) + 0j, "wrong-type", "complex"),
        (WEIGHTS, lambda l, e: weights, "wrong-type", "add brackets"),
        (WEIGHTS, lambda l, e: endless(), "wrong-type", "nested"),
        (WEIGHTS, lambda l, e: np.broadcast_to(0.0, (10**6, 10**6)), "wrong-type", "entries"),
        (WEIGHTS, lambda l: l, "error", "Keep the parameters"),
        (WEIGHTS, lambda l, e: sys.exit(), "error", "sys.exit()"),
        (LOSS, lambda l, e: loss(l, e)[:, None], "broadcast", "broadcast"),
        (LOSS, lambda l, e: (weights(l, e) * l).sum(0), "wrong-axis", "wrong axis"),
        (LOSS, lambda l, e: loss(l, e).sum(), "wrong-shape", "single number"),
        (LOSS, lambda l, e: loss(l, e) / np.log(2), "log-base", "natural logarithm"),
        (LOSS, lambda l, e: loss(l, e) * np.log(10) ** -0.5, "log-base", "natural logarithm"),
        (LOSS, lambda l, e: loss(l, e) * 2, "constant-factor", "2 times"),
        (LOSS, lambda l, e: loss(l, e) - 1, "constant-offset", "-1"),
        (LOSS, lambda l, e: np.roll(loss(l, e), -1), "shifted-early", "one round early"),
        (LOSS, lambda l, e: np.roll(loss(l, e), 1), "shifted-late", "one round late"),
        (LOSS, lambda l, e: loss(l, e) * np.inf, "not-finite", "infinite"),
        (LOSS, lambda l, e: loss(l, e) * len(l), "input-factor", "times the length of `losses`"),
        (LOSS, lambda l, e: loss(l, e) / e, "input-factor", "divided by `eta`"),
        (LOSS, lambda l, e: loss(l, e)[::-1], "reversed", "reverse order"),
        (LOSS, lambda l, e: loss(l, e).cumsum(), "running-total", "own value is wanted"),
        (LOSS, lambda l, e: loss(l, e) ** 2, "squared", "root missing"),
        (LOSS, lambda l, e: np.r_[0, loss(l, e)[1:]], "wrong-value", "only the first entry"),
        (REGRET, lambda a, b: a.sum() - b.sum(0).min, "error", "without its brackets"),
        (REGRET, lambda a, b: input(), "error", "cannot type"),
        (REGRET, lambda a, b: -regret(a, b), "sign", "sign"),
        (REGRET, lambda a, b: [regret(a, b)], "broadcast", "single number"),
        (REGRET, lambda a, b: a.sum() - b.sum(0).max(), "worst-expert", "worst expert"),
        (TRAP, lambda T: np.zeros((T, 2)), "too-easy", "regret is 0"),
        (TRAP, lambda T: 2 * trap(T), "out-of-range", "[0, 1]"),
        (TRAP, lambda T: trap(T) * np.nan, "not-finite", "NaN"),
        (TRAP, lambda T: trap(2 * T), "wrong-shape", "(4, 2)"),
    ],
)
def test_a_mistake_is_named(exercise, answer, mistake, phrase):
    verdict = attempt(exercise, answer)
    assert (verdict.passed, verdict.mistake) == (False, mistake)
    assert phrase in verdict.hint


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        (REGRET, lambda a, b: -regret(a, b) if len(a) == 3 else regret(a, b)),
        (REGRET, lambda a, b: -regret(a, b) if len(a) < 8 else 7),
        (REGRET, lambda a, b: a.sum() - b.sum(0).max() if len(a) < 8 else 7),
        (REGRET, lambda a, b: 0),
        (LOSS, lambda l, e: loss(l, e) * min(len(l), 5)),
        (WEIGHTS, lambda l, e: weights(l, 2 * e)),
    ],
)
def test_a_diagnosis_must_explain_every_case(exercise, answer):
    assert attempt(exercise, answer).mistake == "wrong-value"


def test_the_smallest_failing_case_is_reported():
    verdict = attempt(LOSS, lambda l, e: loss(l, e) + (len(l) > 3))
    assert decode(LOSS.cases[verdict.case])[0].shape == (4, 3)


def test_tuples_dicts_and_text():
    def solution(x):
        return {"pair": (x, [x, 2 * x]), "name": "hedge"}

    exercise = exercise_for(solution, [1], [3])
    assert attempt(exercise, lambda x: {"name": "hedge", "pair": [x, (x, 2 * x)]}).passed
    assert not attempt(exercise, lambda x: solution(x) | {"name": "leader"}).passed
    assert "keys" in attempt(exercise, lambda x: {"pair": 1}).hint
    assert "2 values" in attempt(exercise, lambda x: solution(x) | {"pair": (1, 2, 3)}).hint
    verdict = attempt(exercise, lambda x: solution(x) | {"pair": (x, [-x, -2 * x])})
    assert "result['pair'][1] has the wrong sign" in verdict.hint


def test_a_swapped_pair_and_a_near_miss():
    exercise = exercise_for(lambda x: (x / 3, [x, x / 7]), [1], [2])
    assert attempt(exercise, lambda x: ([x, x / 7], x / 3)).mistake == "swapped"
    assert "within 1%" in attempt(exercise, lambda x: (round(x / 3, 3), [x, x / 7])).hint


def test_nan_and_infinity_can_be_expected():
    exercise = exercise_for(lambda x: [np.inf, np.nan, x], [1], [2])
    assert attempt(exercise, lambda x: [math.inf, math.nan, x]).passed
    assert not attempt(exercise, lambda x: [1e300, math.nan, x]).passed
    assert not attempt(exercise, lambda x: [math.inf, 0, x]).passed


def test_a_verifier_accepts_other_constructions():
    assert attempt(TRAP, lambda T: [[t % 2, 1 - t % 2] for t in range(T)]).passed
    free = replace(TRAP, fixed_shape=False)
    assert attempt(free, lambda T: trap(2 * T)).passed
    assert attempt(free, lambda T: trap(T)[0]).mistake == "wrong-shape"
    careless = replace(TRAP, verifier="def _(losses, T): hl.play(hl.AdaHedge(), losses)")
    assert attempt(careless, lambda T: 2 * trap(T)).mistake == "unusable-result"


def through_helper(x):
    return np.apply_along_axis(alias, 0, x)


def swallows(x):
    try:
        return alias(x)
    except BaseException:
        return x


PREPARED = hl.AnytimeHedge()


class Renamed(hl.AnytimeHedge):
    pass


@pytest.mark.parametrize(
    ("forbid", "answer", "caught"),
    [
        ("hl.softmin", alias, True),
        ("hl.softmin", lambda x: through_helper(x), True),
        ("hl.softmin", swallows, True),
        ("hl.softmin", lambda x: hl.play(lambda past: alias(past.sum(0)), x).loss, True),
        ("hl.softmin", lambda x: hl.play(PREPARED, x).loss, False),
        ("hl.AnytimeHedge", lambda x: hl.play(PREPARED, x).loss, True),
        ("hl.AnytimeHedge", lambda x: hl.play(Renamed(), x).loss, True),
        ("hl.AnytimeHedge", lambda x: hl.play(hl.AdaHedge(), x).loss, False),
        ("hl.Hedge", lambda x: hl.play(hl.ConstantHedge(1), x).loss, True),
        ("hl.games", lambda x: hl.games.ftl_trap(3), True),
        ("hl.games", alias, False),
        ("hl", lambda x: hl.games.ftl_trap(3), True),
        ("hl", np.exp, False),
    ],
)
def test_forbidden_calls(forbid, answer, caught):
    outcome = call(answer, [encode(np.eye(2))], [forbid])
    assert outcome.get("problem") == ("forbidden" if caught else None)
    assert sys.getprofile() is None


def test_an_error_quotes_the_students_line():
    namespace = {}
    source = "import numpy as np\ndef helper(x):\n    return np.stack([x, x[0]])\n"
    run_cell(source + "def f(x, eta):\n    return helper(eta * x)", namespace, "cell")
    hint = attempt(WEIGHTS, namespace["f"]).hint
    assert hint.startswith("Your code raised ValueError")
    assert hint.endswith("in helper, line 3:  return np.stack([x, x[0]])")


def test_an_interrupt_gets_through():
    def interrupted(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        call(interrupted, [], ["hl"])
    assert sys.getprofile() is None


def test_arguments_survive_json():
    value = (hl.AnytimeHedge(c=1.5), [1, "a", None, {"k": (True, 0.5)}], np.zeros((0, 3), bool))
    data = json.loads(json.dumps(encode(value, learners=True)))
    learner, nested, array = decode(data, learners=True)
    assert (learner, nested, array.shape, array.dtype) == (*value[:2], (0, 3), bool)


def test_a_table_of_the_visible_cases_fails_on_unseen_ones():
    table = {str(case): want for case, want in zip(REGRET.cases, REGRET.expected, strict=True)}

    def memorised(*arguments):
        return table.get(str([encode(argument) for argument in arguments]), 0)

    assert attempt(REGRET, memorised).passed
    assert not attempt(WORKED["sample_regret"].exercise([0, 7]), memorised).passed


def test_outcomes_that_stop_short_never_pass():
    outcomes = [call(loss, case) for case in LOSS.cases]
    assert judge(LOSS, json.loads(json.dumps(outcomes))).passed
    assert judge(LOSS, outcomes[:-1]).mistake == "crashed"
    late = judge(LOSS, [outcomes[0], {"problem": "timeout", "message": "Too slow."}])
    assert (late.mistake, late.hint, late.case) == ("timeout", "Too slow.", 1)


@pytest.mark.parametrize(
    "outcome",
    [
        {"value": {"array": [], "shape": [10**18, 0], "kind": "f"}},
        {"value": {"array": [1], "shape": [-1], "kind": "O"}},
        {"value": {"array": [[1, 2], "x"], "shape": [2], "kind": "f"}},
        {"value": {"learner": "play", "fields": {}}},
        {"value": 10**400},
        {"value": json.loads("[" * 400 + "]" * 400)},
        {"value": 1, "modified": 3},
        {"problem": "x" * 10**6},
        {"problem": "error", "message": "\ud800" * 10**6},
        {"passed": True},
    ],
)
@pytest.mark.parametrize("exercise", [WEIGHTS, REGRET, TRAP], ids=lambda exercise: exercise.id)
def test_malformed_outcomes_fail_with_a_short_verdict(exercise, outcome):
    verdict = judge(exercise, [outcome] * len(exercise.cases))
    assert not verdict.passed
    assert len((verdict.mistake + verdict.hint).encode()) < 1000


KEYS = "value problem message modified array shape kind tuple dict f error"
WORDS = st.sampled_from(KEYS.split())
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(JSON)
def test_judging_any_json_gives_a_verdict(data):
    for exercise in (WEIGHTS, REGRET, TRAP):
        for outcomes in (data, [data] * 9, [{"value": data}] * 9):
            assert not judge(exercise, outcomes).passed


def test_an_unrecognised_mistake_is_told_how_far_it_reaches():
    exercise = exercise_for(abs, (-3,), (1,), (2,), (5,))

    def hint(answer):
        return judge(exercise, [call(answer, case) for case in exercise.cases]).hint

    assert "on 1 of 4 inputs" in hint(lambda x: x)
    assert "on 4 of 4 inputs" in hint(lambda x: x**2 + 1)
    assert "whole Run" in hint(lambda x: hl.play(hl.AdaHedge(), [[0, 1]]))


@pytest.mark.parametrize(("error", "passes"), [(5e-7, True), (3e-6, False)])
def test_the_default_tolerance_is_one_part_in_a_million(error, passes):
    assert attempt(LOSS, lambda l, e: loss(l, e) * (1 + error)).passed == passes


def test_nan_in_the_wrong_place_is_not_called_nan():
    exercise = exercise_for(lambda x: [np.nan, x], [1], [2])
    assert "should be NaN" in attempt(exercise, lambda x: [x, np.nan]).hint
    assert attempt(exercise, lambda x: [0, x]).mistake == "missing-nan"


def written(source):
    namespace = {"np": np, "hl": hl}
    run_cell(source, namespace, "cell")
    return namespace["f"]


@pytest.mark.parametrize(
    "body",
    ["while True: print('again')", "try:\n        while True: print('again')\n    except: pass"],
)
def test_an_endless_loop_is_stopped(body):
    outcome = call(written(f"def f():\n    {body}"), [], seconds=0.05)
    assert outcome["problem"] == "timeout" and outcome["printed"].startswith("again")
    assert "except" in body or outcome["message"].endswith("line 2:  while True: print('again')")


LONGHAND = """
def totals(losses):
    return np.cumsum(losses, axis=0) - losses
def f(losses, eta):
    p = hl.softmin(eta * totals(losses))
    return np.sum(p * losses, axis=1)
"""


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("(eta *", "(-eta *", "changes the sign of `-eta`"),
        ("eta *", "eta / 2 *", "removes the `2` from `eta / 2`"),
        (
            "eta * ",
            "",
            "line 5:  p = hl.softmin(totals(losses))\nIt gives `totals(losses)` another factor",
        ),
        (" - losses", "", "leaves the current entry out of `np.cumsum(losses, axis=0)`"),
        ("axis=0", "axis=1", "changes the axis"),
        ("eta *", "(eta**2) ** 1 / 2 *", "changes the brackets"),
        ("np.sum", "np.max", "combine the entries in another way"),
    ],
)
def test_a_slip_is_found_in_the_students_own_code(old, new, phrase):
    answer = written(LONGHAND.replace(old, new))
    assert phrase in attempt(LOSS, answer).hint
    assert not attempt(LOSS, answer, explain=False).passed  # The answer itself is as it was.


def test_looking_for_a_slip_changes_nothing_of_the_students():
    answer = written(
        "calls = []"
        + LONGHAND.replace("    p = hl.softmin(", "    calls.append(1)\n    p = hl.softmin(-")
    )
    assert "changes the sign" in attempt(LOSS, answer).hint
    assert len(answer.__globals__["calls"]) == len(LOSS.cases)


BY_STATEMENTS = """
@functools.cache
def root(x):
    return np.sqrt(x + 1) / 3**2
def f(xs):
    counts, rows, rises = {}, [[0.0] * 2 for _ in xs], []
    L = np.zeros(2)
    for t, x in enumerate(xs):
        counts[x] = counts.get(x, 0) + root(x)
        before = L.copy()
        L += x
        rises.append(L[0] * before[1])
        rows[t][0] = x
        if L[0] > 12:
            rows[t][1] = 1
            break
    return max(counts.values()), rises, rows
"""


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("counts.get(x, 0) + ", "", "adds to `counts[x]`"),
        ("L += x", "L -= x", "the operation that updates `L`"),
        ("L.copy()", "L", "copies `L`"),
        ("[[0.0] * 2 for _ in xs]", "[[0.0] * 2] * len(xs)", "repeats one list"),
        ("[1] = 1", "[1] == 1", "`==` only compares"),
        ("\n            break", "", "stops the loop after the line"),
        ("break", "continue", "exchanges `break`"),
        ("    break", "break", "inside `if L[0] > 12`"),
        ("    return max", "        return max", "out of `for t, x in"),
        ("before = L.copy()\n        L += x", "L += x\n        before = L.copy()", "just after"),
        ("sqrt(x + 1) / 3**2", "sqrt((x + 1) / 3**2)", "changes the brackets"),
        ("3**2", "3*2", "a product and a power"),
    ],
)
def test_a_slip_in_a_statement_or_a_cached_helper_is_found(old, new, phrase):
    def version(source):
        return written(f"import functools{source}")

    exercise = exercise_for(version(BY_STATEMENTS), [[1, 2, 2]], [[3, 5, 3, 9, 4]], [[7, 8, 1]])
    assert phrase in attempt(exercise, version(BY_STATEMENTS.replace(old, new))).hint


def test_a_named_mistake_is_traced_to_its_line():
    source = LONGHAND.replace(" - losses", "").replace("np.sum(p * losses, axis=1)", "p")
    verdict = attempt(replace(WEIGHTS, forbid=[]), written(source))
    assert (
        verdict.mistake == "current-round"
        and "in totals, line 3:  return np.cumsum" in verdict.hint
    )
    assert "comes from your results" not in verdict.hint


@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        ("min(np.exp(x) + 2 * np.exp(x / 3), 9)", "removes the `min`"),
        ("np.exp(x) + 2 * np.exp(x / 3) + 0.001", "removes the `0.001`"),
        ("np.exp(x) + 2 * np.exp(x / 3) if x < 2 else 0", "only one of the two cases"),
        ("np.exp(0 - x) + 2 * np.exp(-x / 3)", "the sign of what `np.exp` is given"),
    ],
)
def test_only_the_plainest_account_of_a_slip_is_given(body, phrase):
    exercise = exercise_for(lambda x: np.exp(x) + 2 * np.exp(x / 3), [0.5], [1.0], [3.0])
    hint = attempt(exercise, written(f"def f(x):\n    return {body}")).hint
    assert phrase in hint and "Another edit" not in hint


MEMO = """
{outside}
def ways(n, step{default}):
    if n not in memo:
        memo[n] = 1 if n < step else ways(n - 1, step) + ways(n - step, step)
    return memo[n]
def f(n, step):
    return ways(n, step)
"""


@pytest.mark.parametrize(
    ("outside", "default"), [("memo = {}", ""), ("", ", memo={}"), ("memo, step = {}, [1]", "")]
)
def test_a_memo_that_outlives_a_call_is_blamed_only_if_it_is_at_fault(outside, default):
    source = MEMO.format(outside=outside, default=default)
    sound = source.replace("[n]", "[n, step]").replace("if n not", "if (n, step) not")
    exercise = exercise_for(written(sound), [6, 2], [7, 3], [9, 4], [10, 2])
    answer = written(source)
    for _ in range(2):  # The second check finds the memo full.
        assert "earlier calls left in `memo`." in attempt(exercise, answer).hint
    hint = attempt(exercise, written(sound.replace("n < step", "n <= step"))).hint
    assert "`memo`" not in hint.splitlines()[0] and "earlier calls" not in hint


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ("np.sum", "np.max", ["line 5:", "sign of `-eta`", "line 6:", "combine the entries"]),
        ("totals(losses))", "totals(losses) / 3)", ["line 5:", "sign of", "removes the `3`"]),
    ],
)
def test_two_slips_are_found_together(old, new, phrases):
    hint = attempt(LOSS, written(LONGHAND.replace("(eta *", "(-eta *").replace(old, new))).hint
    assert "Two small edits together" in hint and "So does" not in hint
    assert [phrase for phrase in phrases if phrase not in hint] == []


@pytest.mark.parametrize(
    ("cell", "body", "said", "unsaid"),
    [
        ("rate = 2", "np.exp(rate * x)", ["takes `rate` from outside", "parameter `eta`"], []),
        ("rate = 2", "np.exp(2 * x)", ["never uses its parameter `eta`"], ["outside"]),
        ("rate = 2", "sum(np.sin(rate) for rate in [eta, x])", [], ["outside", "never uses"]),
        ("LN2 = 0.69", "np.sin(LN2 + eta + x)", [], ["outside", "never uses"]),
        ("max = 3", "max(np.exp(eta * x), 0)", ["`max` is not Python's own"], ["outside", "edit"]),
        ("max = 3", "np.max([np.sin(eta), x])", [], ["Python's own"]),
    ],
)
def test_names_from_the_notebook_and_unused_parameters_are_pointed_out(cell, body, said, unsaid):
    exercise = exercise_for(lambda x, eta: np.exp(eta * x), [0.5, 0.3], [1.0, 2.0], [3.0, 0.7])
    hint = attempt(exercise, written(f"{cell}\ndef f(x, eta):\n    return {body}")).hint
    assert [phrase for phrase in said + unsaid if phrase in hint] == said


def test_a_total_that_is_kept_between_calls_is_pointed_out():
    answer = written("total = 0\ndef f(x):\n    global total\n    total += x\n    return total")
    hint = attempt(exercise_for(lambda x: x, [0.5], [1.0], [3.0]), answer).hint
    assert "takes `total` from outside" in hint


def test_a_placeholder_is_called_one():
    assert "placeholder `...`" in attempt(LOSS, lambda losses, eta: (1, ...)).hint


def test_a_large_number_is_not_rounded_before_its_point():
    exercise = exercise_for(lambda x: 1 / x, [3.0])
    shown = "\n".join(example(exercise, 0, attempt(exercise, lambda x: 2.0**35).outcome))
    assert "34359738368.0" in shown and "0.333333 " in shown


def test_a_variable_that_was_never_set_is_not_called_misspelt():
    answer = written("def f(n):\n    for t in range(n):\n        pass\n    return t")
    assert "Was a loop empty" in call(answer, [0])["message"]


def test_a_needless_test_does_not_hide_a_slip_inside_it():
    source = "def f(xs):\n    H = 0\n    for x in xs:\n        if x == 0:\n            break\n"
    answer = written(f"{source}        H += x\n    return H")
    assert "exchanges `break`" in attempt(exercise_for(sum, [[0, 2]], [[3]]), answer).hint


A_TRAP = """
def f(T):
    losses = np.zeros((T, 2))
    losses[0::2, 0] = 0.9
    losses[1::2, 1] = 0.9
    losses[0, 0] /= 2
    return losses
"""


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("2))", "2), int)", "to floats"),
        ("0] = 0.9", "0] == 0.9", "`==` only compares"),
        ("[1::2, 1]", "[1, 1::2]", "which entries `losses[1, 1::2]` picks"),
        ("1::2", "0::2", None),  # Taking turns is the idea, which the student must find.
    ],
)
def test_with_a_verifier_only_mechanical_slips_are_found(old, new, phrase):
    verdict = attempt(TRAP, written(A_TRAP.replace(old, new)))
    assert phrase in verdict.hint if phrase else not (verdict.passed or "edit" in verdict.hint)


def test_a_shape_that_is_only_sometimes_wrong_is_said_to_be():
    exercise = exercise_for(np.ones, [4], [5], [6])
    assert "right on 2 of 3 inputs" in attempt(exercise, lambda T: np.ones(T // 2 * 2), False).hint
    assert "right on" not in attempt(exercise, lambda T: np.ones(T + 1), False).hint


def test_an_unlikely_edit_does_not_end_the_search():
    source = "def f(a, b):\n    c = 4 / 3 * a + 2\n    return np.sqrt(a) + np.sqrt(b + c{})"
    exercise = exercise_for(written(source.format(" + a")), [1.0, 2.0], [3.0, 5.0], [7.0, 0.5])
    assert "gives `b + c` another term" in attempt(exercise, written(source.format(""))).hint


def test_a_number_that_should_depend_on_the_input_is_found():
    exercise = exercise_for(lambda N: np.full(N, 1 / N), [2], [3], [5])
    hint = attempt(exercise, written("def f(N):\n    p = 0.5\n    return np.full(N, p)")).hint
    assert "p = 0.5\nIt makes the number 0.5 depend on a variable" in hint


def test_none_on_some_inputs_is_not_blamed_on_a_missing_return():
    hint = attempt(exercise_for(abs, [1], [5]), lambda x: x if x < 2 else None).hint
    assert "None on this input, though not on all" in hint and "`return`" not in hint


def test_weights_are_called_unnormalised_only_if_that_is_all():
    exercise = replace(WEIGHTS, mistakes=[])
    for change, phrase in [
        (lambda p: 2 * p / p[:, :1].clip(0.1), "ratios are right"),
        (lambda p: p + 0.1, "ratios are wrong too"),
        (lambda p: np.vstack([p[:-1], 0 * p[-1]]), "never filled in"),
    ]:
        verdict = attempt(exercise, lambda *x, f=change: f(weights(*x)), explain=False)
        assert phrase in verdict.hint


def test_every_edit_is_undone():
    trees = ast.parse(BY_STATEMENTS + "def g(a, *b):\n    a[:, 1:] = min(*b)").body
    before = [ast.dump(tree) for tree in trees]
    assert sum(1 for _ in edited(variants(trees))) > 1000
    assert [ast.dump(tree) for tree in trees] == before
    for edit in variants(trees):
        next(edited([edit]), None)  # as when a search stops early
    assert [ast.dump(tree) for tree in trees] == before


def test_every_place_that_could_be_the_slip_is_listed():
    hint = attempt(LOSS, written(LONGHAND.replace("(eta *", "(-eta *"))).hint
    assert re.search(
        "in f, line 5:  p = .*\n.*`-eta`.*\nSo does an edit to this line:\n  in totals, line 3:",
        hint,
    )


NEIGHBOURS = """
def f(xs):
    low, high = 0, 1
    out = []
    for x in xs:
        out.append(g(x) * (high - low))
    print(xs)
    return out
def g(z):
    return z * z
"""


@pytest.mark.parametrize(
    ("line", "elsewhere"),
    [
        ("in f, line 3", "in how `low` or `high` is used."),
        ("in f, line 5", "in how `high` or `low` is computed, or in how `x` is used."),
        (
            "in f, line 6",
            "in how `out`, `g`, `high` or `low` is computed.",
        ),
        ("in g, line 10", "in how `z` is computed, or in how `g` is used."),
        ("in f, line 7", "on another line."),
    ],
)
def test_the_neighbours_of_an_edited_line_are_offered_too(line, elsewhere):
    files = dict.fromkeys(ast.parse(NEIGHBOURS).body, "<none>")
    assert leads(files, [(line, "changes it")]).endswith(f"fault {elsewhere}")


def test_a_line_is_quoted_as_it_was_written():
    source = "\ndef f(x):\n    if x > 5:\n        return 1\n"
    source += "    elif x<2:  # low\n        return 2\n    return 3"
    exercise = exercise_for(lambda x: 1 if x > 5 else 2 + (x > 2), [2], [2.5], [1], [6])
    assert "in f, line 5:  elif x<2:  # low\n" in attempt(exercise, written(source)).hint


def test_a_summary_of_the_wrong_values_holds_of_every_input():
    def hint(solution, answer, *cases, rtol=1e-6):
        return attempt(replace(exercise_for(solution, *cases), rtol=rtol), answer, False).hint

    def ends_right(n):
        return np.r_[np.full(n - 1, 9.0), n - 1] if n > 1 else [9]

    assert "last entry or row is always right" in hint(np.arange, ends_right, [4], [5])
    assert "always right" not in hint(np.arange, ends_right, [1], [4], [5])
    errors = {1: 0.0002, 2: 0.0012, 3: 0.0013, 4: 0.0006, 5: 0.0006}
    cases = [[x] for x in errors]
    assert "constant" not in hint(
        lambda x: 1 + x / 99, lambda x: 1 + x / 99 + errors[x], *cases, rtol=1e-3
    )
    assert "Another part" in hint(lambda x: (x, x), lambda x: (x + 1, x**3), [2], [3])
    assert "Another part" not in hint(lambda x: (x, x), lambda x: (x + 1, x), [2], [3])


def test_a_wrong_constant_is_found_as_well_as_the_cap_that_uses_it():
    answer = written("def f(x):\n    floor = 0.3\n    return 1 / np.maximum(x, floor)")
    hint = attempt(exercise_for(lambda x: 1 / x, [0.1], [0.5]), answer).hint
    assert "removes the `maximum`" in hint and "line 2:  floor = 0.3" in hint


def test_a_named_mistake_without_a_line_says_how_it_was_recognised():
    answer = written("def f(losses, eta):\n    return hl.softmin(eta * np.add.accumulate(losses))")
    verdict = attempt(replace(WEIGHTS, forbid=[]), answer)
    assert verdict.mistake == "current-round" and "comes from your results" in verdict.hint


def test_a_failing_input_is_shown_exactly():
    case = [np.array([0.5, 0.5000004, 1 / 3]), 1000.0000001]
    exercise = exercise_for(lambda x, y: y, case)
    text = "".join(example(replace(exercise, parameters=["x", "y"]), 0, Outcome(0.0)))
    assert all(repr(float(x)) in text for x in [*case[0], case[1]])


def test_students_see_more_than_one_draw_but_not_every_draw():
    worked = WORKED["sample_weights"]
    first, other = worked.exercise([0]).cases, worked.exercise([99]).cases
    assert all(case in WEIGHTS.cases for case in first)
    assert len(first) < len(WEIGHTS.cases) <= len(first) + 16
    assert any(case not in WEIGHTS.cases for case in other)


def test_a_nan_that_is_expected_is_not_traced():
    exercise = exercise_for(lambda x: np.sin(x) / x, [np.array([0.0, 1.0, 2.0])])
    answer = written("def f(x):\n    return np.sin(x) / x + [0, np.nan, np.cos(3)]")
    hint = attempt(exercise, answer).hint
    assert "where a number belongs" in hint and "makes a NaN" not in hint


def test_a_nan_is_traced_to_its_line():
    hint = attempt(WEIGHTS, naive).hint
    assert re.search(r"exp underflows to 0 here:\n.*w = np.exp.*\n.*divide makes a NaN", hint)


def test_no_slip_is_claimed_for_three_mistakes_or_for_the_bug_to_be_found():
    three = LONGHAND.replace("(eta *", "(-eta *").replace("np.sum", "np.max").replace("=0", "=1")
    assert attempt(LOSS, written(three)).mistake == "wrong-value"
    assert "edit" not in attempt(REGRET, WORKED["sample_regret"].stub).hint
