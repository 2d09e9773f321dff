"""Try edits of an answer until it passes. `slips.py` runs this, and reads what it prints."""

import ast
import copy
import importlib
import pickle
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hedgelab.checks.calling import call
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import Outcome, judge, read, right_outcomes, same
from hedgelab.checks.variants import Variant, edited, variants

PER_CALL = 0.2  # seconds of processor time
MOST, PER_LINE = 4, 2
EITHER, BOTH, KEPT = "edit:", "with:", "kept:"  # how each line of the reply starts


class Effort(NamedTuple):
    rank: int  # of the most far-fetched edit to try
    seconds: float  # of processor time
    for_pairs: float = 0  # further seconds


@dataclass
class Answer:
    """The student's functions as their trees now stand. The first tree is the answer's."""

    exercise: Exercise
    failing: int
    trees: list[ast.FunctionDef]
    namespace: dict[str, Any]

    @cached_property
    def wanted(self) -> list[Outcome]:
        return right_outcomes(self.exercise)

    def defined(self, namespace: dict[str, Any]) -> Any:
        with suppress(Exception):
            exec(compile(ast.Module([*self.trees], []), "<edited>", "exec"), namespace)
            return namespace[self.trees[0].name]

    def outcome(self, function: Any, case: int) -> Outcome:
        return read(call(function, self.exercise.cases[case], seconds=PER_CALL))

    def passes(self, function: Any = None) -> bool:
        exercise, function = self.exercise, function or self.defined(self.namespace)
        if exercise.verifier:
            outcomes = [call(function, case, seconds=PER_CALL) for case in exercise.cases]
            return judge(exercise, outcomes).passed
        order = sorted(range(len(exercise.cases)), key=lambda i: i != self.failing)
        return all(same(exercise, self.outcome(function, i), self.wanted[i]) for i in order)


def main() -> None:
    exercise, failing, effort, trees, modules, values = pickle.load(sys.stdin.buffer)
    namespace = {name: importlib.import_module(module) for name, module in modules.items()}
    namespace |= {name: pickle.loads(value) for name, value in values.items()}
    answer = Answer(exercise, failing, trees, namespace)
    with np.errstate(all="ignore"):
        if kept := _harmful_stores(answer):
            return print(KEPT + " and ".join(f"`{name}`" for name in kept))
        if answer.passes():  # Then the fault is not in this source.
            return
        mended = False
        for edit in _single_edits(answer, effort):
            print(f"{EITHER}{edit.line}\t{edit.hint}", flush=True)
            mended = True
        if effort.for_pairs and not mended:
            for edit in _pair(answer, effort.for_pairs):
                print(f"{BOTH}{edit.line}\t{edit.hint}")


def _harmful_stores(answer: Answer) -> list[str]:
    """What lives on between calls, if the answer passes when each call starts without it."""
    stores = {k: x for k, x in answer.namespace.items() if isinstance(x, dict | list | set)}
    names = sorted(stores)
    for f in answer.trees:
        pairs = zip(f.args.args[::-1], f.args.defaults[::-1], strict=False)
        names += [x.arg for x, value in pairs if isinstance(value, ast.Dict | ast.List | ast.Call)]

    def afresh(*arguments: Any) -> Any:
        emptied = {name: copy.copy(store) for name, store in stores.items()}
        for store in emptied.values():
            store.clear()
        return answer.defined(answer.namespace | emptied)(*arguments)

    return names if names and answer.passes(afresh) else []


def _single_edits(answer: Answer, effort: Effort) -> Iterator[Variant]:
    """The likeliest edits that pass. One can offset a slip, so look for several."""
    furthest, deadline = effort.rank, time.process_time() + effort.seconds
    lines: list[str] = []
    hints: set[tuple[str, str]] = set()
    mended: set[ast.AST] = set()
    for edit in edited(variants(answer.trees)):
        rank, place, line = edit.rank, edit.place, edit.line
        if rank > furthest or len(lines) == MOST or time.process_time() > deadline:
            return
        head = getattr(place, "iter", place.test if isinstance(place, ast.If) else place)
        inside: set[ast.AST] = {x for x in ast.walk(head) if isinstance(x, ast.expr)}
        kind = line, re.sub("`.*`", "", edit.hint)
        enough = lines.count(line) >= (PER_LINE if rank < 4 else 1)
        if not (enough or kind in hints or inside & mended) and answer.passes():
            if rank < 3:  # A less likely edit is too weak a reason to narrow the search.
                furthest = min(furthest, max(rank + 2, 2))
            lines.append(line)
            hints.add(kind)
            mended |= set() if edit.regroups else inside  # Brackets can mend by chance.
            yield edit


def _pair(answer: Answer, seconds: float) -> list[Variant]:
    """Two likely edits that pass together."""
    deadline = time.process_time() + seconds
    likely = [x for x in variants(answer.trees) if x.rank <= 3]
    as_written = {(x.line, x.hint) for x in likely}  # A hint must quote the student's own code.
    for first, rank in _plan(answer, likely, deadline):
        with first.make():
            fresh = (x for x in variants(answer.trees) if max(x.rank, 1) == rank)
            for second in edited(x for x in fresh if (x.line, x.hint) in as_written):
                if answer.passes():
                    return [first, second]
                if time.process_time() > deadline:
                    return []
    return []


def _plan(answer: Answer, firsts: list[Variant], deadline: float) -> list[tuple[Variant, int]]:
    """Each first edit with a rank for the second. Those that seem to make progress come first."""
    exercise, case = answer.exercise, answer.failing
    before = answer.outcome(answer.defined(answer.namespace), case)
    known = [read(x["outcomes"][case]) for x in exercise.mistakes if x["outcomes"][case]]
    steps = []
    for first in edited(firsts):
        now = answer.outcome(answer.defined(answer.namespace), case)
        if time.process_time() > deadline:
            return []
        if now.problem or same(exercise, now, before):
            continue
        if same(exercise, now, answer.wanted[case]):
            doubt = 0
        elif before.problem or any(same(exercise, now, x) for x in known):
            doubt = 1
        else:
            doubt = 3
        steps += [(doubt + max(first.rank, 0) + rank, first, rank) for rank in (1, 2, 3)]
    return [(first, rank) for _, first, rank in sorted(steps, key=lambda step: step[0])]
