"""Judge the coding answers of one sheet: on the check's own inputs first, then on unseen ones."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import PROBLEMS, judge
from hedgelab.checks.plain import decode
from hedgelab.classroom.sheets import STATEMENT
from hedgelab.classroom.specs import run_sheet

from .editions import Editions
from .intake import MAX_TEXT, cells_of
from .records import Result, Submission, digest
from .runner import Attempt, Runner

TIMED = re.compile(r"\A\s*%%(?:time|prun|capture)\b.*|(?m:^( *(?:\w+ *= *)?)%time +)")
UNSEEN = "This passes on the inputs of the sheet's check, but not on an unseen one."


class Examiner:
    def __init__(self, editions: Editions, seed: str, runner: Runner) -> None:
        """Draw the unseen inputs. Students lack the specs, so the seed need be no secret."""
        self.editions, self.runner = editions, runner
        drawn = int(not seed and editions.first.get("seed") or digest(seed), 16)
        self.visible: dict[str, Exercise] = {}
        self.unseen: dict[str, Exercise] = {}
        for worked in run_sheet(editions.sheet):
            shown = self.visible[worked.item.id] = worked.exercise()
            self.unseen[shown.id] = replace(worked.exercise([drawn], shown.cases), given=[])
        # If the solution fails here, through tight limits or a missing library, so would the class.
        code = [cell.source for cell in editions.sheet.cells if cell.role in ("code", "answer")]
        for name, result in self.results({"cells": code}, [*self.visible]).items():
            if result.mistake:
                cause = " ".join([result.hint, *result.notes])
                raise ValueError(f"the solution of {name} fails in the grader. {cause}")

    def standard(self, name: str) -> str:
        """A digest of all that decides an exercise's points, apart from the student's code."""
        both = [
            replace(e[name], title="", mistakes=[], given=[]) for e in (self.visible, self.unseen)
        ]
        return digest(json.dumps([*map(vars, both)]), repr(self.runner.limits))

    def grade(self, s: Submission, modules: list[Submission]) -> dict[str, Result]:
        """`modules` are the .py files that the student sent too."""
        assert s.sheet
        cells, names = cells_of(s), [item.id for item in s.sheet.coding]
        code = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
        given = {n for n, source in enumerate(code, 1) if self.editions.is_given(source)}
        notes: dict[str, list[str]] = {name: [] for name in names}
        for name in names:
            start = re.compile(rf"(?m)^[ >]*def {name}\(")
            homes = [n for n, source in enumerate(code, 1) if start.search(source)]
            own = [n for n in homes if n not in given]
            for n in set(homes) & given if own else ():  # an untouched stub gives way
                code[n - 1] = start.sub("def _stub(", code[n - 1])
            if own[1:]:
                notes[name].append(
                    f"{name} is defined more than once, in code cells {', '.join(map(str, own))}. "
                    "One left below the check replaces the one above it: delete any old draft."
                )
            for cell in cells:
                text, kind = cell["source"], cell["cell_type"].title()
                if kind != "Code" and start.search(text) and not STATEMENT.search(text):
                    notes[name].append(
                        f"{name} is typed in a {kind} cell, which never runs. Make it a Code cell."
                    )
        texts = {
            file.own_name: file.content.read_text("utf-8-sig", "replace")
            for file in sorted(modules, key=lambda file: file.recency)[-20:]
            if file.content
        }
        notebook = {"cells": [*map(as_python, code)], "given": sorted(given), "modules": texts}
        results = self.results(notebook, names)
        return {name: replace(r, notes=notes[name] + r.notes) for name, r in results.items()}

    def results(self, notebook: dict[str, Any], names: list[str]) -> dict[str, Result]:
        """An answer is right if it passes alone, as its check saw it, or as the summary did."""
        found: dict[str, Result] = {}
        notebook = notebook | {"answers": [*self.visible]}
        for ways in (["slice"], ["check", "end"]):
            tasks = [self._task(name, way) for way in ways for name in names]
            doubts = set()
            for task, attempt in zip(tasks, self.runner.run(notebook, tasks), strict=True):
                name = task["name"]
                if name not in found or found[name].mistake:
                    result = self._judge(name, attempt)
                    found[name] = min(found.get(name, result), result, key=_worse)
                if attempt.in_doubt and found[name].mistake:
                    doubts.add(name)
            names = [name for name in names if name in doubts]
        return found

    def _task(self, name: str, way: str) -> dict[str, Any]:
        cases = self.visible[name].cases + self.unseen[name].cases
        return {"name": name, "cases": cases, "forbid": self.visible[name].forbid, "way": way}

    def _judge(self, name: str, attempt: Attempt) -> Result:
        shown, unseen = self.visible[name], self.unseen[name]
        verdict = judge(shown, attempt.outcomes)
        if not verdict.passed:
            case = None if verdict.case is None else shown.cases[verdict.case]
            explained = attempt.notes or verdict.mistake == "not-attempted"
            failing = [f"It fails on {_call(name, case)}"] if case and not explained else []
            return Result(0, verdict.mistake, verdict.hint, failing + attempt.notes)
        if unseen.cases:
            verdict = judge(unseen, attempt.outcomes[len(shown.cases) :])
        if verdict.passed:
            return Result(shown.points, "", "", [])
        # The input alone: the expected result could give the answer away.
        example = f"It fails on {_call(name, unseen.cases[verdict.case or 0])}"
        return Result(0, verdict.mistake, f"{UNSEEN} {verdict.hint}", [example, *attempt.notes])


def _worse(result: Result) -> tuple[bool, bool]:
    """A wrong result tells a student more than an error does."""
    return bool(result.mistake), result.mistake in PROBLEMS


def _call(name: str, case: list[Any]) -> str:
    """A call that the student can paste into a cell."""

    def text(x: Any) -> str:
        if isinstance(x, np.ndarray):
            return f"np.array({x.tolist()})"
        return f"hl.{x!r}" if type(x).__module__.startswith("hedgelab") else repr(x)

    return f"{name}({', '.join(map(text, decode(case, learners=True)))})"


def as_python(source: str) -> str:
    """A cell as IPython would run it, with the code that a magic would time left in view."""
    source = TIMED.sub(r"\1", source)
    signs = len(re.findall(r"(?m)(?:^|=)[ \t]*[%!,;/>]|\?|\A\n*[ \t]|^In \[", source))
    if 0 < signs * len(source) < 5 * MAX_TEXT:  # IPython reads the cell again for each of them
        from IPython.core.inputtransformer2 import TransformerManager

        with suppress(Exception):  # the worker reports the syntax error
            return TransformerManager().transform_cell(source)
    return source
