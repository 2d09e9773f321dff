"""Find where a wrong answer slips, by looking for one small edit that makes it pass.

The idea is from Singh, Gulwani and Solar-Lezama (2013). Edited code can do anything, such
as eat all memory, so it runs in a process of its own, on copies.
"""

import ast
import importlib
import inspect
import pickle
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from tempfile import TemporaryDirectory, TemporaryFile
from types import FunctionType
from typing import Any

import numpy as np

from hedgelab.checks.calling import call, own_functions
from hedgelab.checks.edits import edits
from hedgelab.checks.exercise import Exercise
from hedgelab.checks.judging import read, right_outcomes, same
from hedgelab.checks.moves import Block, first_line, moves, statements

SECONDS, PER_CALL = 1.5, 0.2  # of processor time
PATIENCE, MEMORY = 10, 2**30  # seconds on the wall, and bytes, before the process is ended
MOST, MARK = 3, "edit:"


def find_slip(exercise: Exercise, function: Any, failing: int, furthest: int) -> str:
    """A hint, or "". The answer fails the case `failing`. `furthest` limits the edits' rank."""
    trees = {name: tree for name, f in own_functions(function).items() if (tree := _tree(f))}
    if getattr(function, "__name__", None) not in trees:
        return ""
    names = {x.id for tree in trees.values() for x in ast.walk(tree) if isinstance(x, ast.Name)}
    modules, values = {"np": "numpy"}, {}
    for name in names & function.__globals__.keys() - trees.keys():
        if inspect.ismodule(value := function.__globals__[name]):
            modules[name] = value.__name__
        else:
            with suppress(Exception):  # Without it no edit passes, and there is no hint.
                values[name] = pickle.dumps(value)
    said = _in_a_process((exercise, failing, furthest, list(trees.values()), modules, values))
    hints = ["\n".join(hint.splitlines()[:2]) for hint in said.split(MARK)[1:]]
    if len(hints) < 2:
        return "".join(f"One small edit makes every test pass. It suggests that {x}" for x in hints)
    start = f"One small edit makes every test pass, and there are {len(hints)} places for it."
    return f"{start} Check each against the statement.\nEither " + "\nOr ".join(hints)


def _in_a_process(job: Any) -> str:
    """What `main` prints, until it ends or takes too much time or memory."""
    import psutil

    command = [sys.executable, "-Xutf8", "-c", f"import {__name__} as slips; slips.main()"]
    with TemporaryDirectory() as folder, TemporaryFile() as given, TemporaryFile() as reply:
        pickle.dump(job, given)
        given.seek(0)
        child = psutil.Popen(command, stdin=given, stdout=reply, stderr=reply, cwd=folder)
        family, deadline = [child], time.monotonic() + PATIENCE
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
    exercise, failing, furthest, trees, modules, values = pickle.load(sys.stdin.buffer)
    namespace = {name: importlib.import_module(module) for name, module in modules.items()}
    namespace |= {name: pickle.loads(value) for name, value in values.items()}
    order = sorted(range(len(exercise.cases)), key=lambda i: i != failing)
    wanted = right_outcomes(exercise)

    def passes() -> bool:
        with suppress(Exception), np.errstate(all="ignore"):
            exec(compile(ast.Module(trees, []), "<edited>", "exec"), namespace)
            answer: Any = namespace[trees[0].name]
            got = (read(call(answer, exercise.cases[i], seconds=PER_CALL)) for i in order)
            return all(same(exercise, x, wanted[i]) for i, x in zip(order, got, strict=True))
        return False

    deadline = time.process_time() + SECONDS
    if passes():  # Then the fault is not in this source.
        return
    found: list[set[ast.AST]] = []  # An edit can cancel a slip elsewhere, so look for others.
    for rank, node, hint in edited(trees):
        if rank > furthest or len(found) == MOST or time.process_time() > deadline:
            return
        inside = set(ast.walk(node))
        if not any(inside <= other or inside >= other for other in found) and passes():
            furthest = min(furthest, rank + 2)
            found.append(inside)
            print(f"{MARK}{hint}", flush=True)


def _tree(function: FunctionType) -> ast.FunctionDef | None:
    with suppress(OSError, SyntaxError):
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        if isinstance(tree, ast.FunctionDef) and tree.name == function.__name__:
            tree.decorator_list = []
            return tree
    return None


def edited(trees: list[ast.FunctionDef]) -> Iterator[tuple[int, ast.AST, str]]:
    """Make each edit in turn, the likeliest first, and undo it afterwards."""
    found: list[tuple[int, ast.AST, str, Any]] = []
    for tree in trees:
        variables = [x.arg for x in ast.walk(tree) if isinstance(x, ast.arg)]
        variables += [x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and _stored(x)]
        variables = list(dict.fromkeys(variables))
        for statement, block, parent, outer in statements(tree):
            for rank, hint, to, at, new in moves(statement, block, parent, outer, variables):
                hint = f"in {tree.name}, {hint}:\n  {first_line(statement)}"
                move = partial(_moved, statement, block, to, at, new)
                found.append((rank, statement, hint, move))
        for statement, parent, node in _expressions(tree, tree):
            if not isinstance(node, ast.Name) or node.id in variables:
                receiver = ast.unparse(getattr(parent, "func", node)).rpartition(".")[0]
                others = [name for name in variables if name != receiver]  # not x.append(x)
                counts = ast.unparse(getattr(parent, "func", node)).endswith("range")
                text, line = ast.unparse(node), first_line(statement)
                for rank, code, hint in edits(node, others):
                    if not (counts and code[0] == "-"):
                        hint = f"in {tree.name}, {hint.replace('{}', text)}:\n  {line}"
                        found.append((rank, node, hint, partial(_replaced, parent, node, code)))
    for rank, place, hint, change in sorted(found, key=lambda x: x[0]):
        with suppress(SyntaxError), change():
            yield rank, place, hint


@contextmanager
def _replaced(parent: ast.AST, node: ast.expr, source: str) -> Iterator[None]:
    other = ast.parse(source, mode="eval").body
    _replace(parent, node, other)
    yield
    _replace(parent, other, node)


@contextmanager
def _moved(statement: ast.stmt, block: Block, to: Block, at: int, new: Block) -> Iterator[None]:
    before = block[:], to[:]
    block.remove(statement)
    to[at:at] = new
    block[:] = block or ast.parse("pass").body
    yield
    block[:], to[:] = before


def _stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _expressions(parent: ast.AST, statement: ast.stmt) -> Iterator[tuple[Any, ast.AST, ast.expr]]:
    """Each expression that is read, with its statement and its parent. Outer ones come first."""
    for node in ast.iter_child_nodes(parent):
        called = node is getattr(parent, "func", None)
        if isinstance(node, ast.expr) and not called and not _stored(node):
            yield statement, parent, node
        yield from _expressions(node, node if isinstance(node, ast.stmt) else statement)


def _replace(parent: ast.AST, old: ast.expr, new: ast.expr) -> None:
    for name, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, name, new)
        elif isinstance(value, list) and old in value:
            value[value.index(old)] = new
