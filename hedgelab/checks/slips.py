"""Find where a wrong answer slips, by looking for one or two small edits that make it pass.

The idea is from Singh, Gulwani and Solar-Lezama (2013). Edited code can do anything, such
as eat all memory, so it runs in a process of its own, on copies.
"""

import ast
import inspect
import pickle
import re
import sys
import textwrap
import time
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from types import FunctionType
from typing import Any

from hedgelab.checks import repairs, scope
from hedgelab.checks.calling import own_functions
from hedgelab.checks.edits import FURTHEST, MECHANICAL
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.leads import leads
from hedgelab.checks.repairs import BOTH, EITHER, KEPT, Effort

PATIENCE, MEMORY = 4, 2**30  # times its effort on the wall, and bytes, before the process is ended

THOROUGH = Effort(FURTHEST, 2.5, for_pairs=2.0)
FOR_AN_ERROR = Effort(3, 1.0)  # A far-fetched edit would only steer round it.
FOR_THE_LINE = Effort(3, 0.7)  # A cause is known.
FOR_A_VERIFIER = Effort(MECHANICAL, 1.0)  # A wider search could do the exercise.


def find_slip(exercise: Exercise, function: Any, failing: int, effort: Effort) -> tuple[str, str]:
    """Remarks on the answer's names, and what mends it. Either may be "". It fails `failing`."""
    own = own_functions(function)
    trees = [tree for f in own.values() if (tree := _tree(f))]
    if not trees or trees[0].name != getattr(function, "__name__", None):
        return "", ""
    notebook = inspect.unwrap(function).__globals__
    shadowed, leftovers = scope.shadowed(trees, notebook), scope.leftovers(trees, notebook)
    unread = [] if exercise.verifier else scope.unread(trees[0])  # One game may suit every input.
    remarks = " ".join(shadowed + leftovers + unread)
    if (shadowed and effort is FOR_AN_ERROR) or (leftovers and unread):
        return remarks, ""  # An edit could only steer round such a fault.
    job = exercise, failing, effort, trees, *_needs(trees, notebook)
    said = _in_a_process(job, PATIENCE * (1 + effort.seconds + effort.for_pairs))
    if kept := re.search(rf"{KEPT}([^\r\n]*)", said):
        return "", (
            f"Every test passes if each call starts afresh, without what earlier calls left in "
            f"{kept[1]}. A variable outside the function lives on between calls, and so does a "
            "default argument. Make a new one for each input."
        )
    found = re.findall(rf"(?:{EITHER}|{BOTH})(.*)\t([^\r\n]*)", said)
    files = {tree: own[tree.name].__code__.co_filename for tree in trees}
    return remarks, leads(files, found, together=BOTH in said) if found else ""


def _needs(trees: list[ast.FunctionDef], notebook: dict[str, Any]) -> tuple[Any, Any]:
    """The modules that these functions use, by name, and the other values, pickled."""
    names = {name for tree in trees for name in scope.global_names(tree)}
    modules, values = {"np": "numpy"}, {}
    for name in names & notebook.keys() - {tree.name for tree in trees}:
        if inspect.ismodule(value := notebook[name]):
            modules[name] = value.__name__
        else:
            with suppress(Exception):  # Without it no edit passes, and there is no hint.
                values[name] = pickle.dumps(value)
    return modules, values


def _in_a_process(job: Any, seconds: float) -> str:
    """What `repairs.main` prints, until it ends or takes too much time or memory."""
    import psutil

    command = [sys.executable, "-Xutf8", "-c", f"import {repairs.__name__} as x; x.main()"]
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


def _tree(function: FunctionType) -> ast.FunctionDef | None:
    with suppress(OSError, SyntaxError):
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        if isinstance(tree, ast.FunctionDef) and tree.name == function.__name__:
            tree.decorator_list = [x for x in tree.decorator_list if "cache" in ast.unparse(x)]
            return ast.increment_lineno(tree, function.__code__.co_firstlineno - 1)
    return None
