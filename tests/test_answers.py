"""Every exercise's check against the wrong and right answers in tests/answers/."""

import importlib
import json
from copy import copy
from dataclasses import replace
from pathlib import Path

import pytest
from answers import ANSWERS, KINDS

from hedgelab.checks.attempts import attempt
from hedgelab.checks.judging import judge
from hedgelab.classroom.sheets import read_sheet
from hedgelab.classroom.specs import run_sheet

SHEETS = sorted((Path(__file__).parent.parent / "solutions").glob("*.ipynb"))
SEEDS = (0, 1, 2)  # 0 stands for the visible cases
APPROXIMATE = {"sharpest_small_loss", "disagreement_pseudo_regret", "grid_overhead"}


def load_answers(path):
    return importlib.import_module(f"answers.sheet_{path.name[:2]}")


def accepts_error(exercise, error):
    if exercise.verifier or exercise.proof:
        return False
    nearly = json.loads(json.dumps(exercise.expected), parse_float=lambda x: float(x) * (1 + error))
    return nearly != exercise.expected and judge(exercise, [{"value": x} for x in nearly]).passed


def names(verdict, phrase):
    return verdict.mistake != "wrong-value" and phrase.lower() in verdict.hint.lower()


def faults(worked):
    """Everything that is amiss with one exercise's check."""
    answers = ANSWERS[worked.item.id]
    wrong = sum(answer.phrase is not None for answer in answers)
    if wrong < 3 or wrong == len(answers):
        yield f"has {wrong} wrong and {len(answers) - wrong} right answers; it needs 3 and 1"
    unnamed = replace(worked, spec=copy(worked.spec))
    unnamed.spec.mistakes = []  # They decide no points, and only the visible hints are tested.
    for seed in SEEDS[:1] if worked.item.kind == "prove" else SEEDS:
        exercise = unnamed.exercise([seed]) if seed else worked.exercise()
        if not (verdict := attempt(exercise, worked.solution)).passed:
            yield f"seed {seed}: the solution fails: {verdict.hint}"
        if (verdict := attempt(exercise, worked.stub, explain=False)).passed:
            yield f"seed {seed}: the stub passes"
        if not verdict.untouched:
            yield f"seed {seed}: the stub does not count as untouched"
        if accepts_error(exercise, 5e-3 if exercise.id in APPROXIMATE else 2e-5):
            yield f"seed {seed}: the tolerance lets a slightly wrong result pass"
        for function, phrase, _ in answers:
            verdict = attempt(exercise, function, explain=False)
            if seed == 0 and phrase and not names(verdict, phrase):
                verdict = attempt(exercise, function)  # slower: it looks for a slip
            line = getattr(getattr(function, "__code__", None), "co_firstlineno", "?")
            where = f"seed {seed}: the answer at line {line}"
            said = f"[{verdict.mistake}, case {verdict.case}] {verdict.hint}"
            if phrase is None:
                if not verdict.passed:
                    yield f"{where} is right but fails: {said}"
            elif verdict.passed:
                yield f"{where} is wrong but passes"
            elif seed == 0 and verdict.mistake == "wrong-value":
                yield f"{where} fails, but its mistake is not named"
            elif seed == 0 and phrase.lower() not in verdict.hint.lower():
                yield f"{where} should be told {phrase!r}, but gets: {said}"


@pytest.mark.parametrize("path", SHEETS, ids=lambda path: path.stem)
def test_checks_tell_right_from_wrong(path):
    module = load_answers(path)
    sheet = run_sheet(read_sheet(path))
    found = [f"{worked.item.id}: {fault}" for worked in sheet for fault in faults(worked)]
    for name in ANSWERS.keys() - {worked.item.id for worked in sheet}:
        if any(answer.function.__module__ == module.__name__ for answer in ANSWERS[name]):
            found.append(f"{name}: has answers, but is not a coding exercise of this sheet")
    if found:
        pytest.fail("\n".join(found), pytrace=False)


def test_the_course_covers_every_kind_of_mistake():
    for path in SHEETS:
        load_answers(path)
    covered = {answer.kind for answers in ANSWERS.values() for answer in answers}
    assert KINDS - covered == set()
