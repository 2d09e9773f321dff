"""Apply each small edit to the syntax trees of an answer, one at a time."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from hedgelab.checks.edits import FURTHEST, REGROUPED, edits
from hedgelab.checks.moves import Block, located, moves, statements
from hedgelab.checks.scope import local_variables

NEGATED = "-"


class Variant(NamedTuple):
    rank: int
    place: ast.AST
    line: str
    hint: str
    make: Callable[[], Any]  # a context in which the edit is made
    regroups: bool = False


def variants(trees: list[ast.FunctionDef]) -> list[Variant]:
    """Every edit, the likeliest first."""
    found = []
    for tree in trees:
        variables = local_variables(tree)
        found += [*_of_statements(tree, variables), *_of_expressions(tree, variables)]
    return sorted(found, key=lambda x: x.rank)


def edited(found: Iterable[Variant]) -> Iterator[Variant]:
    """Make each edit in turn, and undo it before the next."""
    for variant in found:
        with suppress(SyntaxError), variant.make():
            yield variant


def _of_statements(tree: ast.FunctionDef, variables: list[str]) -> Iterator[Variant]:
    for statement, block, parent, outer in statements(tree):
        line = located(tree, statement)
        for rank, hint, to, at, new in moves(statement, block, parent, outer, variables):
            move = partial(_moved, statement, block, to, at, new)
            yield Variant(rank, statement, line, hint, move)


def _of_expressions(tree: ast.FunctionDef, variables: list[str]) -> Iterator[Variant]:
    # A slip may be repeated wherever the same expression is used in the same way.
    twins: dict[Any, list[tuple[ast.AST, ast.expr]]] = defaultdict(list)
    calls: dict[str, list[tuple[ast.AST, ast.expr]]] = defaultdict(list)
    for statement, parent, node in _expressions(tree, tree):
        text, line = ast.unparse(node), located(tree, statement)
        if isinstance(node, ast.Name) and node.id not in variables:
            continue
        called = ast.unparse(getattr(parent, "func", node))
        others = [x for x in variables if x != called.rpartition(".")[0]]  # not x.append(x)
        places = twins[text, type(parent), type(getattr(parent, "op", None))]
        places.append((parent, node))
        if isinstance(parent, ast.Call) and parent.args[:1] == [node]:
            calls[called].append((parent, node))
            if len(calls[called]) == 2:
                hint = f"changes the sign of what `{called}` is given, here and in its other calls"
                yield Variant(1, node, line, hint, partial(_replaced, calls[called], NEGATED))
        if isinstance(node, ast.Constant) and isinstance(
            parent, ast.BinOp | ast.Call | ast.keyword
        ):
            text += f" in `{ast.unparse(parent)}`" * (len(ast.unparse(parent)) < 40)
        for rank, new, form in edits(node, others):
            if not (called.endswith("range") and new[0] == "-"):
                hint, here = form.replace("{}", text), partial(_replaced, places[-1:], new)
                yield Variant(rank, node, line, hint, here, form == REGROUPED)
                if len(places) == 2:
                    hint += ", here and in its other uses of this kind"
                    everywhere = partial(_replaced, places, new)
                    yield Variant(min(rank + 1, FURTHEST), node, line, hint, everywhere)


@contextmanager
def _replaced(places: list[tuple[ast.AST, ast.expr]], source: str) -> Iterator[None]:
    """Put `source` in each place. The source NEGATED stands for minus what is there."""
    texts = [f"-({ast.unparse(node)})" if source == NEGATED else source for _, node in places]
    others = [ast.parse(text, mode="eval").body for text in texts]
    for (parent, node), other in zip(places, others, strict=True):
        if _stored(node) and isinstance(other, ast.Subscript):
            other.ctx = ast.Store()
        _replace(parent, node, other)
    try:
        yield
    finally:
        for (parent, node), other in zip(places, others, strict=True):
            _replace(parent, other, node)


@contextmanager
def _moved(statement: ast.stmt, block: Block, to: Block, at: int, new: Block) -> Iterator[None]:
    before = block[:], to[:]
    block.remove(statement)
    to[at:at] = [ast.copy_location(x, statement) for x in new]
    block[:] = block or ast.parse("pass").body
    try:
        yield
    finally:
        block[:], to[:] = before


def _stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _expressions(parent: ast.AST, statement: ast.stmt) -> Iterator[tuple[Any, ast.AST, ast.expr]]:
    """Each expression, with its statement and its parent. Outer ones come first."""
    for node in ast.iter_child_nodes(parent):
        called = node is getattr(parent, "func", None)
        named = _stored(node) and not isinstance(node, ast.Subscript)
        if isinstance(node, ast.expr) and not called and not named:
            yield statement, parent, node
        yield from _expressions(node, node if isinstance(node, ast.stmt) else statement)


def _replace(parent: ast.AST, old: ast.expr, new: ast.expr) -> None:
    for name, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, name, new)
        elif isinstance(value, list) and old in value:
            value[value.index(old)] = new
