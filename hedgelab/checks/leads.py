"""Tell a student of the edits that mend an answer, and where else the fault could be."""

import ast
import linecache
from collections import defaultdict
from collections.abc import Sequence

from hedgelab.checks.moves import located, statements

MOST_NAMES = 5
# How the list opens, goes on to another line, and goes on to another edit of the same line.
ALONE = (
    "One small edit to this line makes every test pass:",
    "\nSo does an edit to this line:",
    ". Another edit ",
)
TOGETHER = (
    "Two small edits together make every test pass. One is to this line:",
    "\nThe other is to this line:",
    ". The other ",
)


def leads(
    files: dict[ast.FunctionDef, str], found: Sequence[tuple[str, str]], together: bool = False
) -> str:
    """`files` has each function's file, the answer first. `found` has edits' lines and hints.

    Each of the edits mends the answer, or they do so only `together`.
    """
    trees = list(files)
    code = {
        located(tree, x): linecache.getline(files[tree], x.lineno).strip()[:200]
        for tree in trees
        for x in ast.walk(tree)
        if isinstance(x, ast.stmt)
    }
    hints: dict[str, list[str]] = defaultdict(list)
    for line, hint in found:
        hints[line].append(hint)
    text, again, other = TOGETHER if together else ALONE
    text += again.join(f"\n  {x}:  {code[x]}\nIt {other.join(y)}." for x, y in hints.items())
    sources, results = _neighbours(trees, list(hints))
    near = [_how(sources, "computed"), _how(results, "used")]
    others = ", or ".join(filter(None, near)) or "on another line"
    return f"{text}\nLess often, such an edit only makes up for a fault {others}."


def _neighbours(trees: list[ast.FunctionDef], lines: list[str]) -> tuple[list[str], list[str]]:
    """The variables and helpers that these lines take values from, and that they give values to."""
    helpers = [tree.name for tree in trees[1:]]
    sources: list[str] = []
    results: list[str] = []
    partners: list[str] = []  # what a result is next combined with
    for tree in trees:
        body = [
            (statement, located(tree, statement) in lines) for statement, *_ in statements(tree)
        ]
        others = [x for x, listed in body if not (listed or isinstance(x, ast.For))]
        elsewhere = {name for statement in others for name in _set(statement)}
        for statement in (statement for statement, listed in body if listed):
            sources += [x for x in _read(statement) if x in elsewhere or x in helpers]
            results += _set(statement)
            if tree.name in helpers:
                sources += [x for x in _read(statement) if x in [a.arg for a in tree.args.args]]
                results.append(tree.name)
        for user in (x for x in others if {*_read(x)} & {*results}):
            partners += [x for x in _read(user) if x in elsewhere - {*results, *_set(user)}]
    return sources + partners, [x for x in results if x not in sources]


def _read(statement: ast.stmt) -> list[str]:
    """The names that this line reads."""
    parts = (getattr(statement, part, None) for part in ("iter", "test", "value"))
    return [x for part in parts if part for x in _names(part)]


def _set(statement: ast.stmt) -> list[str]:
    """The variables that this line sets or changes."""
    match statement:
        case ast.Assign([ast.Tuple() as target]) | ast.For(target):
            return _names(target)
        case ast.Assign(targets):
            return [x for target in targets for x in _names(target)[:1]]
        case ast.AugAssign(target) | ast.Expr(ast.Call(ast.Attribute(target, "append"))):
            return _names(target)[:1]
    return []


def _names(node: ast.AST) -> list[str]:
    found = [x for x in ast.walk(node) if isinstance(x, ast.Name) and x.id != "_"]
    return [x.id for x in sorted(found, key=lambda x: (x.lineno, x.col_offset))]


def _how(names: list[str], verb: str) -> str:
    shown = [f"`{x}`" for x in dict.fromkeys(names)][:MOST_NAMES]
    listed = " or ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
    return f"in how {listed} is {verb}" if shown else ""
