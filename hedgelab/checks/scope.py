"""What an answer takes from the notebook around it, and what it ignores of its input."""

import ast
import builtins
import inspect
from typing import Any


def local_variables(tree: ast.FunctionDef) -> list[str]:
    """A function's parameters, and then the names that it assigns."""
    nodes = list(ast.walk(tree))
    names = [x.arg for x in nodes if isinstance(x, ast.arg)]
    names += [x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]
    return list(dict.fromkeys(names))


def global_names(tree: ast.FunctionDef) -> list[str]:
    """The names that a function looks up outside itself."""
    nodes = list(ast.walk(tree))
    own = set(local_variables(tree))
    own |= {x.name for x in nodes if isinstance(x, ast.FunctionDef | ast.ClassDef)}
    own -= {name for x in nodes if isinstance(x, ast.Global) for name in x.names}
    return list(dict.fromkeys(x.id for x in nodes if isinstance(x, ast.Name) and x.id not in own))


def shadowed(trees: list[ast.FunctionDef], notebook: dict[str, Any]) -> list[str]:
    """A sentence on each built-in function that is called, although a cell has replaced it."""
    calls = (x.func for tree in trees for x in ast.walk(tree) if isinstance(x, ast.Call))
    called = {ast.unparse(x) for x in calls} & {x for tree in trees for x in global_names(tree)}
    return [
        f"`{name}` is not Python's own function here: a cell has given that name another meaning. "
        f"To get it back, run `del {name}`, and change that cell."
        for name in sorted(called & notebook.keys() & vars(builtins).keys())
        if notebook[name] is not getattr(builtins, name)
    ]


def leftovers(trees: list[ast.FunctionDef], notebook: dict[str, Any]) -> list[str]:
    """A sentence on each function that uses variables of the notebook."""

    def variable(name: str) -> bool:  # A name such as LN2 is meant as a constant.
        value = notebook.get(name)
        fixed = callable(value) or inspect.ismodule(value) or (name.isupper() and len(name) > 1)
        memo = isinstance(value, dict)  # `repairs.py` finds out whether it does harm.
        return name in notebook and not (fixed or memo or name in vars(builtins))

    used = {tree.name: [f"`{x}`" for x in global_names(tree) if variable(x)] for tree in trees}
    return [
        f"{name} takes {' and '.join(names)} from outside the function, and so gets whatever a "
        "cell or an earlier call last left there. The check sets only the parameters."
        for name, names in used.items()
        if names
    ]


def unread(tree: ast.FunctionDef) -> list[str]:
    """A sentence on the parameters that are never used, if there are any."""
    read = {x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load)}
    read |= {ast.unparse(x.target) for x in ast.walk(tree) if isinstance(x, ast.AugAssign)}
    names = " or ".join(f"`{x.arg}`" for x in tree.args.args if x.arg not in read)
    return [f"{tree.name} never uses its parameter {names}."] if names else []
