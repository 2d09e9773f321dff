"""The edits that undo slips in whole statements: one that is misplaced, missing or too many."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from hedgelab.checks.edits import MECHANICAL, UNWANTED

Block = list[ast.stmt]
Move = tuple[int, str, Block, int, Block]  # its rank, the hint, where to put what

LOOPS = (ast.For, ast.While)
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Break, ast.Continue, ast.Return)


def statements(
    parent: ast.AST, outer: Block | None = None
) -> Iterator[tuple[ast.stmt, Block, Any, Block]]:
    """Each statement with its block, the statement that holds that, and the latter's block."""
    for block in (getattr(parent, "body", []), getattr(parent, "orelse", [])):
        for statement in block:
            yield statement, block, parent, outer or []
            yield from statements(statement, block)


def moves(
    statement: ast.stmt, block: Block, parent: Any, outer: Block, variables: Sequence[str]
) -> Iterator[Move]:
    """What could be done once this statement is taken out of its block."""
    i = block.index(statement)
    for rank, source, hint in _rewritten(statement, parent, variables):
        with suppress(SyntaxError):
            yield rank, hint, block, i, ast.parse(source).body
    others = [x for x in block if x is not statement]
    for j, other in enumerate(block):
        if j not in (i, i - 1):  # Two neighbours are swapped by moving the first.
            hint = f"moves the line to just {'before' if j < i else 'after'} `{first_line(other)}`"
            yield 2 if j == i + 1 else 3, hint, block, j, [statement]
    for k, other in enumerate(others):
        if isinstance(other, (*LOOPS, ast.If)):
            hint = f"moves the line inside `{first_line(other)}`"
            yield 2, hint, other.body, 0 if i <= k else len(other.body), [statement]
    if outer:
        hint = f"moves the line out of `{first_line(parent)}`"
        yield from ((2, hint, outer, outer.index(parent) + j, [statement]) for j in (1, 0))


def located(tree: ast.FunctionDef, statement: ast.stmt) -> str:
    """Where a line is, as the student is told it. Edits to one line are grouped by this text."""
    return f"in {tree.name}, line {statement.lineno}"


def first_line(statement: ast.stmt) -> str:
    return ast.unparse(statement).splitlines()[0].rstrip(":")


def _rewritten(
    statement: ast.stmt, parent: Any, variables: Sequence[str]
) -> Iterator[tuple[int, str, str]]:
    line = ast.unparse(statement)
    match statement:
        case ast.AugAssign(target, _, value):
            x, y = ast.unparse(target), ast.unparse(value)
            for op in "+-*/":
                yield 1, f"{x} {op}= {y}", f"changes the operation that updates `{x}`"
            yield 1, f"{x} = {y}", f"replaces `{x}`, where the line updates it"
            op = line.removeprefix(x).split()[0][:-1]
            hint = f"stops changing `{x}` in place. That matters if it is shared or holds integers"
            yield 2, f"{x} = {x} {op} ({y})", hint
        case ast.Assign([target], value):
            x, y = ast.unparse(target), ast.unparse(value)
            if not isinstance(target, ast.Tuple):
                added = f"adds to `{x}`, where the line replaces it"
                yield 1, f"{x} = {x} + ({y})", added
                if isinstance(target, ast.Subscript):  # of a dict
                    old = f"{ast.unparse(target.value)}.get({ast.unparse(target.slice)}, 0)"
                    yield 1, f"{x} = {old} + ({y})", added
                yield 2, f"{x} = {x} * ({y})", f"multiplies `{x}`, where the line replaces it"
                for f in ("minimum", "maximum"):
                    yield 3, f"{x} = np.{f}({x}, {y})", f"keeps the best `{x}` so far"
            elif len(target.elts) == 2:
                a, b = map(ast.unparse, target.elts)
                yield 1, f"{b}, {a} = {y}", f"swaps `{a}` and `{b}`"
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
            new = f"{ast.unparse(left)} = {ast.unparse(right)}"
            yield MECHANICAL, new, "assigns, where `==` only compares"
        case ast.Expr(value):
            lost = "keeps the line's result, which is now lost"
            yield 1, f"return {line}", lost
            used = {x.id for x in ast.walk(value) if isinstance(x, ast.Name)}
            yield from ((1, f"{x} = {line}", lost) for x in variables if x in used)
        case ast.If(_, body, orelse):
            for case in (body, orelse or [ast.Pass()]):
                lines = "\n".join(map(ast.unparse, case))
                yield UNWANTED, lines, "drops the test, and keeps one of its two cases"
        case ast.Break() | ast.Continue():
            other = "continue" if line == "break" else "break"
            hint = "exchanges `break`, which leaves the loop, and `continue`, which goes on with it"
            yield UNWANTED, other, hint
    if isinstance(statement, ast.Assign | ast.AugAssign):
        name = line.split()[0]
        if name in variables:
            hint = f"sets another variable in place of `{name}`"
            yield from ((4, x + line.removeprefix(name), hint) for x in variables if x != name)
    if isinstance(statement, SIMPLE):
        yield UNWANTED, "pass", "removes the line"
    if isinstance(parent, ast.If) and statement is parent.body[-1]:
        yield 2, f"{line}\nbreak", "stops the loop after the line"
