"""Run a sheet's answers and specs, and turn them into exercises for any seed."""

import ast
import inspect
import io
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from hedgelab.checks.attempts import attempt
from hedgelab.checks.calling import call, resolve, run_cell
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import FATAL, Outcome, read, same
from hedgelab.checks.plain import encode
from hedgelab.checks.proofs.authoring import Proof, vet_proof
from hedgelab.checks.results import standard
from hedgelab.checks.spec import Function, Spec
from hedgelab.classroom.sheets import Cell, Item, Sheet, stub

MORE, SMALL = 16, 60  # the most cases that students see beyond seed 0's, and their largest size
MAX_BYTES = 200_000


@dataclass(frozen=True)
class Worked:
    """A coding exercise with its code loaded."""

    sheet: Sheet
    item: Item
    cell: Cell  # the spec's
    spec: Spec
    solution: Function
    stub: Function | None

    def exercise(self, seeds: Sequence[int] = (), without: Sequence[Any] = ()) -> Exercise:
        """The exercise on the cases of all these seeds, or else on those that students see."""
        spec = self.spec
        with _blame(self.sheet, self.cell):
            drawn = self._cases(seeds) if seeds else self._visible()
            cases = sorted((case for case in drawn if case not in without), key=_size)
            exercise = Exercise(
                id=spec.id,
                title=self.item.title,
                points=self.item.points,
                parameters=list(inspect.signature(self.solution).parameters),
                forbid=list(spec.forbid),
                rtol=spec.rtol,
                atol=spec.atol,
                plot=list(spec.plot) if spec.plot else None,
                fixed_shape=spec.fixed_shape or not spec.verify,
                verifier=_source(self.cell, "verifier") if spec.verify else None,
                cases=cases,
                expected=[self._expected(case) for case in cases],
                mistakes=[],
            )
            if isinstance(spec, Proof):
                proof = spec.data | {"quantities": _source(self.cell, "quantities")}
                return replace(exercise, expected=[None] * len(cases), proof=proof)
            for function, hint in spec.mistakes:
                name = function.__name__.strip("_").replace("_", "-")
                exercise.mistakes.append(self._mistake(exercise, name, hint, function))
            given = [self._outcome(self.stub, case) for case in cases]
            if not any(outcome.get("problem") in FATAL for outcome in given):
                exercise.given.extend(given)
        return exercise

    def _visible(self) -> list[list[Any]]:
        """On one draw alone, a wrong answer can pass by luck, or match another's mistake."""
        first = self._cases([0])
        more = [case for case in self._cases(range(7))[len(first) :] if _size(case) <= SMALL]
        return first + more[:MORE]

    def _cases(self, seeds: Sequence[int]) -> list[list[Any]]:
        assert self.spec.generate
        cases = {}
        for seed in seeds:
            rng = np.random.default_rng([seed, zlib.crc32(self.spec.id.encode())])
            for case in self.spec.generate(rng):
                arguments = case if isinstance(case, tuple) else (case,)
                data = [encode(argument, learners=True) for argument in arguments]
                cases[json.dumps(data)] = data
        if not cases:
            raise ValueError("@spec.cases yields nothing")
        return list(cases.values())

    def _expected(self, case: list[Any]) -> Any:
        outcome = call(self.solution, case, seconds=math.inf)
        if "problem" in outcome or outcome["value"] is None:
            cause = outcome.get("message", "It returns None.")
            raise ValueError(f"the solution fails on the case {str(case)[:200]}. {cause}")
        if self.spec.verify:
            return _shapes(standard(read(outcome).value))
        return self._rounded(outcome["value"])

    def _mistake(self, exercise: Exercise, name: str, hint: str, wrong: Function) -> dict[str, Any]:
        outcomes = []
        for case, expected in zip(exercise.cases, exercise.expected, strict=True):
            outcome = self._outcome(wrong, case)
            right = same(exercise, read(outcome), read({"value": expected}))
            outcomes.append(None if right else outcome)
        return {"name": name, "hint": hint, "outcomes": outcomes}

    def _outcome(self, function: Function | None, case: list[Any]) -> dict[str, Any]:
        outcome = call(function, case, seconds=math.inf)  # An author's code needs no watchdog.
        return self._rounded({x: outcome[x] for x in ("value", "problem", "error") if x in outcome})

    def _rounded(self, data: Any) -> Any:
        """Without the last digits, which take room and differ between machines."""
        digits = 12 if self.spec.rtol >= 1e-10 else 17
        return json.loads(json.dumps(data), parse_float=lambda x: float(f"{float(x):.{digits}g}"))

    def vetted(self) -> Exercise:
        """The exercise that students see, once it is shown to tell right from wrong."""
        exercise = self.exercise()
        with _blame(self.sheet, self.cell):
            if exercise.proof:
                vet_proof(exercise.proof, read(call(self.solution, [])).value)
            if not (verdict := attempt(exercise, self.solution)).passed:
                raise ValueError(f"the solution fails its own check. {verdict.hint}")
            if attempt(exercise, self.stub, explain=False).passed:
                raise ValueError("the stub passes the check")
            by_value = not (exercise.verifier or exercise.proof)
            if by_value and self._cases(range(5)) == self._cases([0]):
                raise ValueError("no case depends on rng, so the grader would have no unseen ones")
            if (size := len(json.dumps(vars(exercise), separators=(",", ":")))) > MAX_BYTES:
                raise ValueError(f"its data takes {size:,} bytes, and the limit is {MAX_BYTES:,}")
            _vet_mistakes(exercise, exercise.mistakes)
        return exercise


def run_sheet(sheet: Sheet) -> list[Worked]:
    """Run the given code, answers and specs of a sheet, from top to bottom."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    stubs: dict[str, Any] = {}
    specs: dict[str, tuple[Cell, Spec]] = {}
    for cell in sheet.cells:
        if cell.role not in ("code", "answer", "spec"):
            continue
        with _blame(sheet, cell), redirect_stdout(io.StringIO()):
            if cell.role == "answer":
                blank = dict(namespace)
                run_cell(stub(cell.source), blank, f"stub of cell {cell.number}")
                stubs |= {k: v for k, v in blank.items() if v is not namespace.get(k)}
            run_cell(cell.source, namespace, f"cell {cell.number}")
        for spec in namespace.values():
            if isinstance(spec, Spec):
                specs.setdefault(spec.id, (cell, spec))
    worked = []
    for item in sheet.coding:
        if item.id not in specs:
            raise sheet.error(item.cells["spec"][0], f'spec = Spec("{item.id}") is missing')
        cell, spec = specs[item.id]
        with _blame(sheet, cell):
            _vet_spec(spec)
            if isinstance(spec, Proof) != (item.kind == "prove"):
                raise ValueError("the kind `prove` goes with a Proof, and the others with a Spec")
        worked.append(Worked(sheet, item, cell, spec, namespace[item.id], stubs.get(item.id)))
    return worked


@contextmanager
def _blame(sheet: Sheet, cell: Cell) -> Iterator[None]:
    """Report any error as the author's mistake in this cell."""
    try:
        yield
    except Exception as error:
        kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
        raise sheet.error(cell, f"{kind}{error}") from error


def _vet_spec(spec: Spec) -> None:
    if spec.generate is None:
        raise ValueError("@spec.cases is missing")
    if spec.verify and spec.mistakes:
        raise ValueError("with a verifier, name mistakes by raising Wrong, not by @spec.mistake")
    if isinstance(spec.forbid, str):
        raise ValueError(f"forbid takes a list: forbid=[{spec.forbid!r}]")
    for name in spec.forbid:
        target = resolve(name)
        if not (inspect.ismodule(target) or inspect.isclass(target) or inspect.isfunction(target)):
            raise ValueError(f"{name} is not a module, a class or a function")


def _vet_mistakes(exercise: Exercise, mistakes: list[dict[str, Any]]) -> None:
    def outcomes(mistake: dict[str, Any]) -> list[Outcome]:
        pairs = zip(mistake["outcomes"], exercise.expected, strict=True)
        return [read(outcome or {"value": expected}) for outcome, expected in pairs]

    for mistake in mistakes:
        name = mistake["name"]
        if not name:
            raise ValueError("a mistake needs a function name, for the class page")
        if not any(mistake["outcomes"]):
            raise ValueError(f"the mistake {name} gives the solution's result on every case")
        if _always_raises(mistake):
            error = mistake["outcomes"][0].get("error", "an error")
            raise ValueError(f"the mistake {name} raises {error} on every case")
    for a, b in combinations(mistakes, 2):
        if a["name"] == b["name"]:
            raise ValueError(f"two mistakes are called {a['name']}")
        if all(same(exercise, *pair) for pair in zip(outcomes(a), outcomes(b), strict=True)):
            raise ValueError(f"the mistakes {a['name']} and {b['name']} agree on every case")


def _always_raises(mistake: dict[str, Any]) -> bool:
    """Such a mistake would claim every unrelated error of the same type."""
    return all(outcome and "problem" in outcome for outcome in mistake["outcomes"])


def _source(cell: Cell, role: str) -> str:
    """The function that is decorated with @spec.<role>."""
    for node in ast.parse(cell.source).body:
        if isinstance(node, ast.FunctionDef) and any(
            ast.unparse(decorator).endswith(f".{role}") for decorator in node.decorator_list
        ):
            return "\n".join(cell.source.splitlines()[node.lineno - 1 : node.end_lineno])
    raise ValueError(f"@spec.{role} must decorate a def in the cell that creates the Spec")


def _shapes(value: Any) -> Any:
    """The form of a standard result without its content, as `judging.targets` reads it."""
    if isinstance(value, tuple):
        return {"tuple": [_shapes(item) for item in value]}
    if isinstance(value, dict):
        return {"dict": {key: _shapes(item) for key, item in value.items()}}
    return list(value.shape) if isinstance(value, np.ndarray) else value and ""


def _size(data: Any) -> int:
    """The count of entries. An integer argument such as T counts as its value."""
    match data:
        case {"array": entries}:
            return len(entries)
        case dict():
            return _size(list(data.values()))
        case list():
            return sum(map(_size, data))
    return max(abs(data), 1) if isinstance(data, int) else 1
