"""Find where a wrong answer slips, by looking for one small edit that makes it pass.

The idea is from Singh, Gulwani and Solar-Lezama (2013). Edited code can do anything, such
as eat all memory, so it runs in a process of its own, on copies.
"""

import ast
import importlib
import inspect
import pickle
import re
import sys
import textwrap
import time
from collections import defaultdict
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from hedgelab.checks.calling import call, own_functions
from hedgelab.checks.edits import FURTHEST, MECHANICAL
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import judge, read, right_outcomes, same
from hedgelab.checks.variants import edited

PER_CALL = 0.2  # seconds of processor time
PATIENCE, MEMORY = 4, 2**30  # times its effort on the wall, and bytes, before the process is ended
MOST, MARK = 4, "edit:"


class Effort(NamedTuple):
    rank: int  # of the most far-fetched edit to try
    seconds: float  # of processor time
    guess: bool = True  # whether to say what may be wrong with an expression


THOROUGH = Effort(FURTHEST, 2.5)
FOR_AN_ERROR = Effort(3, 1.0)  # A far-fetched edit would only steer round it.
FOR_THE_LINE = Effort(2, 0.5, guess=False)  # The cause is known.
FOR_A_VERIFIER = Effort(MECHANICAL, 1.0)  # A wider search could do the exercise.


def find_slip(exercise: Exercise, function: Any, failing: int, effort: Effort) -> str:
    """A hint, or "". The answer fails the case `failing`."""
    trees = {name: tree for name, f in own_functions(function).items() if (tree := _tree(f))}
    if getattr(function, "__name__", None) not in trees:
        return ""
    given = inspect.unwrap(function).__globals__
    names = {x.id for tree in trees.values() for x in ast.walk(tree) if isinstance(x, ast.Name)}
    modules, values = {"np": "numpy"}, {}
    for name in names & given.keys() - trees.keys():
        if inspect.ismodule(value := given[name]):
            modules[name] = value.__name__
        else:
            with suppress(Exception):  # Without it no edit passes, and there is no hint.
                values[name] = pickle.dumps(value)
    job = exercise, failing, effort, list(trees.values()), modules, values
    said = _in_a_process(job, PATIENCE * (1 + effort.seconds))
    hints: dict[str, list[str]] = defaultdict(list)
    for line, hint in re.findall(f"{MARK}(.*)\t(.*)", said):
        hints[line] += hint.splitlines()
    if not hints:
        return ""
    places = [f"\n  {x}\nPerhaps {', or '.join(y)}." if y else f"\n  {x}" for x, y in hints.items()]
    found = "\nSo does an edit to this line, so the fault may be here instead:".join(places)
    if len(hints) == 1:
        found += "\nIf the line is as you meant it, the edit offsets a fault elsewhere."
    return f"One small edit to this line makes every test pass:{found}"


def _in_a_process(job: Any, seconds: float) -> str:
    """What `main` prints, until it ends or takes too much time or memory."""
    import psutil

    command = [sys.executable, "-Xutf8", "-c", f"import {__name__} as slips; slips.main()"]
    with TemporaryDirectory() as folder, TemporaryFile() as given, TemporaryFile() as reply:
        pickle.dump(job, given)
        given.seek(0)
        child = psutil.Popen(command, stdin=given, stdout=reply, stderr=reply, cwd=folder)
        family, deadline = [child], time.monotonic() + seconds
        try:
            while child.poll() is None and time.monotonic() < deadline:
                family = [child, *child.children()]  # On Windows, python.exe may be a launcher.
                if sum(process.memory_info().rss for process in family) > MEMORY:
                    break
                time.sleep(0.03)
        except psutil.Error:  # It has just ended.
            pass
        finally:
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(family)
        reply.seek(0)
        return reply.read().decode(errors="replace")


def main() -> None:
    """Print the hints of the likeliest edits that pass. The first tree is the answer's."""
    exercise, failing, effort, trees, modules, values = pickle.load(sys.stdin.buffer)
    namespace = {name: importlib.import_module(module) for name, module in modules.items()}
    namespace |= {name: pickle.loads(value) for name, value in values.items()}
    order = sorted(range(len(exercise.cases)), key=lambda i: i != failing)
    wanted = [] if exercise.verifier else right_outcomes(exercise)

    def passes() -> bool:
        with suppress(Exception), np.errstate(all="ignore"):
            exec(compile(ast.Module(trees, []), "<edited>", "exec"), namespace)
            answer: Any = namespace[trees[0].name]
            if exercise.verifier:
                outcomes = [call(answer, case, seconds=PER_CALL) for case in exercise.cases]
                return judge(exercise, outcomes).passed
            got = (read(call(answer, exercise.cases[i], seconds=PER_CALL)) for i in order)
            return all(same(exercise, x, wanted[i]) for i, x in zip(order, got, strict=True))
        return False

    furthest, deadline = effort.rank, time.process_time() + effort.seconds
    if passes():  # Then the fault is not in this source.
        return
    found: dict[tuple[str, str], set[ast.AST]] = {}  # An edit can offset a slip, so look for more.
    for rank, place, line, hint, _, local in edited(trees):
        if rank > furthest or len(found) == MOST or time.process_time() > deadline:
            return
        kind = line, re.sub("`.*`", "", hint)
        head = getattr(place, "iter", place.test if isinstance(place, ast.If) else place)
        inside: set[ast.AST] = {x for x in ast.walk(head) if isinstance(x, ast.expr)}
        if kind not in found and not any(inside & other for other in found.values()) and passes():
            if rank < 3:  # A less likely edit is too weak a reason to narrow the search.
                furthest = min(furthest, max(rank + 2, 1))
            found[kind] = set() if "bracket" in hint else inside  # Brackets can mend by chance.
            print(f"{MARK}{line}\t{hint if effort.guess or not local else ''}", flush=True)


def _tree(function: FunctionType) -> ast.FunctionDef | None:
    with suppress(OSError, SyntaxError):
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        if isinstance(tree, ast.FunctionDef) and tree.name == function.__name__:
            tree.decorator_list = [x for x in tree.decorator_list if "cache" in ast.unparse(x)]
            return tree
    return None
