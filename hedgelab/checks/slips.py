"""Find where a wrong answer slips, by looking for one small edit that makes it pass.

The idea is from Singh, Gulwani and Solar-Lezama (2013). Edited code can do anything, such
as eat all memory, so it runs in a process of its own, on copies.
"""

import ast
import copy
import importlib
import inspect
import pickle
import re
import sys
import textwrap
import time
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from hedgelab.checks.calling import call, own_functions
from hedgelab.checks.edits import FURTHEST, MECHANICAL
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import judge, read, right_outcomes, same
from hedgelab.checks.leads import leads
from hedgelab.checks.variants import edited

PER_CALL = 0.2  # seconds of processor time
PATIENCE, MEMORY = 4, 2**30  # times its effort on the wall, and bytes, before the process is ended
MOST, PER_LINE, MARK, KEPT = 4, 2, "edit:", "kept:"


class Effort(NamedTuple):
    rank: int  # of the most far-fetched edit to try
    seconds: float  # of processor time


THOROUGH = Effort(FURTHEST, 2.5)
FOR_AN_ERROR = Effort(3, 1.0)  # A far-fetched edit would only steer round it.
FOR_THE_LINE = Effort(3, 0.7)  # A cause is known.
FOR_A_VERIFIER = Effort(MECHANICAL, 1.0)  # A wider search could do the exercise.


def find_slip(exercise: Exercise, function: Any, failing: int, effort: Effort) -> str:
    """A hint, or "". The answer fails the case `failing`."""
    own = own_functions(function)
    trees = {name: tree for name, f in own.items() if (tree := _tree(f))}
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
    if kept := re.search(rf"{KEPT}([^\r\n]*)", said):
        return (
            f"Every test passes if each call starts afresh, without what earlier calls left in "
            f"{kept[1]}. A variable outside the function lives on between calls, and so does a "
            "default argument. Make a new one for each input."
        )
    found = re.findall(f"{MARK}(.*)\t([^\r\n]*)", said)
    files = {tree: own[name].__code__.co_filename for name, tree in trees.items()}
    return leads(files, found) if found else ""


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

    stores = [name for name in values if isinstance(namespace[name], dict | list | set)]

    def defined(namespace: dict[str, Any]) -> Any:
        exec(compile(ast.Module(trees, []), "<edited>", "exec"), namespace)
        return namespace[trees[0].name]

    def afresh(*arguments: Any) -> Any:
        emptied = {name: copy.copy(namespace[name]) for name in stores}
        for store in emptied.values():
            store.clear()
        return defined(namespace | emptied)(*arguments)

    def passes(answer: Any = None) -> bool:
        with suppress(Exception), np.errstate(all="ignore"):
            answer = answer or defined(namespace)
            if exercise.verifier:
                outcomes = [call(answer, case, seconds=PER_CALL) for case in exercise.cases]
                return judge(exercise, outcomes).passed
            got = (read(call(answer, exercise.cases[i], seconds=PER_CALL)) for i in order)
            return all(same(exercise, x, wanted[i]) for i, x in zip(order, got, strict=True))
        return False

    furthest, deadline = effort.rank, time.process_time() + effort.seconds
    if (kept := sorted(stores) + _mutable_defaults(trees)) and passes(afresh):
        return print(KEPT + " and ".join(f"`{name}`" for name in kept))
    if passes():  # Then the fault is not in this source.
        return
    lines: list[str] = []  # An edit can offset a slip, so look for more than one.
    hints: set[tuple[str, str]] = set()
    mended: set[ast.AST] = set()
    for rank, place, line, hint, _, regroups in edited(trees):
        if rank > furthest or len(lines) == MOST or time.process_time() > deadline:
            return
        head = getattr(place, "iter", place.test if isinstance(place, ast.If) else place)
        inside: set[ast.AST] = {x for x in ast.walk(head) if isinstance(x, ast.expr)}
        kind = line, re.sub("`.*`", "", hint)
        enough = lines.count(line) >= (PER_LINE if rank < 4 else 1)
        if not (enough or kind in hints or inside & mended) and passes():
            if rank < 3:  # A less likely edit is too weak a reason to narrow the search.
                furthest = min(furthest, max(rank + 2, 2))
            lines.append(line)
            hints.add(kind)
            mended |= set() if regroups else inside  # Brackets can mend by chance.
            print(f"{MARK}{line}\t{hint}", flush=True)


def _mutable_defaults(trees: list[ast.FunctionDef]) -> list[str]:
    pairs = (x for f in trees for x in zip(f.args.args[::-1], f.args.defaults[::-1], strict=False))
    return [x.arg for x, default in pairs if isinstance(default, ast.Dict | ast.List | ast.Call)]


def _tree(function: FunctionType) -> ast.FunctionDef | None:
    with suppress(OSError, SyntaxError):
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        if isinstance(tree, ast.FunctionDef) and tree.name == function.__name__:
            tree.decorator_list = [x for x in tree.decorator_list if "cache" in ast.unparse(x)]
            return ast.increment_lineno(tree, function.__code__.co_firstlineno - 1)
    return None
