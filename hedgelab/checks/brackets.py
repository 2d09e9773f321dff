"""The other ways to bracket an expression."""

import ast
from collections.abc import Iterator
from itertools import combinations

MODULES = ("np", "hl", "math")
ARITHMETIC: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.MatMult: "@",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
}


def terms(node: ast.expr) -> list[str]:
    """Operands and operators in turn, as they are written. What is in brackets is one operand."""
    text = ast.unparse(node)
    if not (isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC):
        return [f"({text})"]
    a, b = ast.unparse(node.left), ast.unparse(node.right)
    op = ARITHMETIC[type(node.op)]
    left = terms(node.left) if text.startswith(f"{a} {op} ") else [f"({a})"]
    right = terms(node.right) if text.endswith(f" {op} {b}") else [f"({b})"]
    return [*left, op, *right]


def regroupings(node: ast.expr) -> Iterator[str]:
    """The expression with a pair of brackets added or dropped, or with those of a call moved."""
    words = terms(node)
    operands = range(0, len(words), 2)

    def joined(first: int, last: int, middle: str) -> str:
        return " ".join([*words[:first], middle, *words[last + 1 :]])

    for i in operands:
        yield joined(i, i, words[i][1:-1])
    for i, j in combinations(operands, 2):
        if j - i < len(words) - 1:
            yield joined(i, j, f"({' '.join(words[i : j + 1])})")
        for k in (i, j):  # A call that takes in too little.
            before, inside, after = _call(ast.parse(words[k], mode="eval").body)
            if inside:
                wider = [*words[i:k], f"({ast.unparse(inside)})", *words[k + 1 : j + 1]]
                yield joined(i, j, f"{before}({' '.join(wider)}){after}")
    for i in operands:  # A call that takes in too much.
        before, inside, after = _call(ast.parse(words[i], mode="eval").body)
        inner = terms(inside) if inside else []
        for k in range(1, len(inner), 2):
            left, right = " ".join(inner[:k]), " ".join(inner[k + 1 :])
            yield joined(i, i, f"{before}({left}){after} {inner[k]} {right}")
            yield joined(i, i, f"{left} {inner[k]} {before}({right}){after}")


def _call(node: ast.expr) -> tuple[str, ast.expr | None, str]:
    """What a call works on, between the text before and after it, as in f(x) or x.f()."""
    match node:
        case ast.Call(ast.Attribute(x, name), args, options) if ast.unparse(x) not in MODULES:
            return "", x, f".{name}({', '.join(map(ast.unparse, [*args, *options]))})"
        case ast.Call(f, [x, *others], options):
            rest = "".join(f", {ast.unparse(y)}" for y in [*others, *options])
            return f"{ast.unparse(f)}(", x, f"{rest})"
    return "", None, ""
