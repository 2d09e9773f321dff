"""The small edits that undo common slips.

An edit that works may only offset the real fault. So its hint names no cause: it says what the
edit does, without spelling it out.
"""

import ast
from collections.abc import Iterator, Sequence
from itertools import product

from hedgelab.checks.brackets import ARITHMETIC, MODULES, regroupings, terms

Edit = tuple[int, str, str]  # its rank, the new expression, and the hint
FURTHEST = 7  # the rank of the most far-fetched edits
MECHANICAL = -2  # of the edits that mend a misuse of Python, and could not solve a puzzle
UNWANTED = -1  # of removing a cap or a branch. Many edits switch one off, so this comes first.

CHANGE = "changes `{}`"
VARIES = "makes the number {} depend on a variable"
SIGN = "changes the sign of `{}`"
COMPARISON = "changes the comparison `{}`"
EXTREME = "takes the other extreme in `{}`"
REDUCTION = "makes `{}` combine the entries in another way"
LOGIC = "exchanges 'and' and 'or' in `{}`"
REGROUPED = "changes the brackets in `{}`"
SWAPS = [
    ("log10 log2", "log", "uses the natural logarithm in `{}`"),
    ("log1p", "log", "stops `{}` from adding 1 before it takes the logarithm"),
    ("min max", "min max", EXTREME),
    ("argmin argmax", "argmin argmax", EXTREME),
    ("minimum maximum", "minimum maximum", EXTREME),
    ("nanmin nanmax", "nanmin nanmax", EXTREME),
    ("min max argmin argmax", "min max argmin argmax", "exchanges value and position in `{}`"),
    ("sort argsort", "sort argsort", "exchanges values and positions in `{}`"),
    ("min max minimum maximum", "min max minimum maximum", REDUCTION),
    ("sum mean cumsum prod cumprod min max", "sum mean cumsum prod cumprod min max", REDUCTION),
    ("std var median mean any all", "std var median mean any all", REDUCTION),
    ("floor ceil round int", "floor ceil round", "makes `{}` round another way"),
    ("zeros ones", "zeros ones", "changes the starting value `{}`"),
    ("log", "log2", "changes the base of `{}`"),
    ("exp log sqrt", "exp log sqrt", "applies another function in `{}`"),
]
# What any value could become, by rank. These find a fault's place, but say little of its kind.
FORMS = {
    2: ["{}[1:]", "{}[:-1]"],
    3: ["~{}.astype(bool)", "{} + 1", "{} - 1", "1 - {}", "0 * {}", "0 * {} + 1", "1 / {}"]
    + ["{}[::-1]", "{}[:, 0]", "{}.T", "{}[-1]"],
    4: ["{}[:, None]", "np.sqrt({})", "{} ** 2", "np.abs({})", "np.maximum({}, 0)", "np.sign({})"]
    + ["np.log({})", "np.exp({})", "np.cumsum({}, axis=0)", "np.sum({}, axis=-1)"]
    + ["{0} / np.sum({0}, axis=-1, keepdims=True)"],
}
REDUCTIONS = "sum mean cumsum min max argmin argmax sort argsort prod cumprod any all diff var std"
ALONG_AN_AXIS = f"{REDUCTIONS} roll flip nansum nanmean nanmin nanmax accumulate"
CAPS = "min max minimum maximum clip round abs where nan_to_num"
OPERATIONS = ["+", "-", "*", "/", "**", "@"]
FAR = ["np.inf", "-np.inf"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def edits(node: ast.expr, variables: Sequence[str]) -> Iterator[Edit]:
    """What could replace this expression. In a hint, {} stands for the expression."""
    x = f"({ast.unparse(node)})"
    match node:
        case ast.Constant(bool(value)):
            yield 1, str(not value), "reverses the choice {}"
            return
        case ast.Constant(int() | float() as n):
            usual, hint = [0, 1, 2, 4, 8, 0.5] if n <= 16 else [0, 1], "changes the number {}"
            for m in dict.fromkeys([n + 1, n - 1, -n, 2 * n, n / 2, *usual]):
                yield 2, f"({m})", hint
            for form in ("{}", "1 / {}", "len({})", "{}.shape[-1]", "1 / {}.shape[-1]"):
                yield from ((4, form.format(name), VARIES) for name in variables)
            yield from ((3, far, hint) for far in FAR)
            return
        case ast.Attribute(_, name) if name in REDUCTIONS.split():
            yield 0, f"{x}()", "calls `{}`, which has no brackets after it"
        case ast.Call():
            yield from _of_call(node)
        case ast.BinOp():
            yield from _of_operation(node)
        case ast.Compare(left, [_], [right]):
            for op in COMPARISONS:
                yield 1, f"({ast.unparse(left)}) {op} ({ast.unparse(right)})", COMPARISON
            if ast.unparse(right).endswith("nan"):
                hint = "replaces `{}`, which cannot find NaN, as NaN is not equal even to itself"
                yield from ((0, f"{no}np.isnan({ast.unparse(left)})", hint) for no in ("", "~"))
            return
        case ast.Compare(left, ops, rights):
            for i, kind in product(range(len(ops)), (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
                other = ast.Compare(left, [*ops[:i], kind(), *ops[i + 1 :]], rights)
                yield 1, ast.unparse(other), COMPARISON
            return
        case ast.BoolOp(_, values):
            parts = [f"({ast.unparse(value)})" for value in values]
            yield from ((1, word.join(parts), LOGIC) for word in (" and ", " or "))
            yield from ((UNWANTED, part, "keeps only one condition of `{}`") for part in parts)
            return
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield 1, ast.unparse(operand), "takes the opposite of `{}`"
            return
        case ast.IfExp(test, body, orelse):
            yield 1, ast.unparse(ast.IfExp(test, orelse, body)), "swaps the two cases of `{}`"
            for case in (body, orelse):
                yield UNWANTED, ast.unparse(case), "keeps only one of the two cases of `{}`"
            return
        case ast.UnaryOp(ast.USub(), operand):
            yield 0, ast.unparse(operand), SIGN
        case ast.Name():
            yield from ((3, name, "puts another variable in place of `{}`") for name in variables)
            yield from ((4, f"len({name})", CHANGE) for name in variables)
        case ast.Subscript():
            yield from _of_subscript(node)
            if isinstance(node.ctx, ast.Store):
                return
        case _:
            return
    if isinstance(node, ast.BinOp | ast.Call):
        yield from ((2, new, REGROUPED) for new in regroupings(node))
    # These come early, as an edit such as x ** 2 or x * 1 converts and copies too.
    yield 2, f"{x}.copy()", "copies `{}`, so that it no longer changes under another name"
    yield 2, f"np.array({x})", "makes a new array of `{}`"
    hint = "converts `{}` to floats. An array that holds integers drops fractions, and can overflow"
    yield MECHANICAL if isinstance(node, ast.Call) else 2, f"{x}.astype(float)", hint
    yield 2, f"-{x}", SIGN
    yield from ((rank, form.format(x), CHANGE) for rank in FORMS for form in FORMS[rank])
    for op in "*/":
        yield from ((5, f"{x} {op} {k}", "scales `{}` by a constant factor") for k in "248")
        yield from ((6, f"{x} {op} {v}", "gives `{}` another factor") for v in variables)
    for op in "+-":
        yield from ((7, f"{x} {op} {v}", "gives `{}` another term") for v in variables)


def _of_operation(node: ast.BinOp) -> Iterator[Edit]:
    a, b = f"({ast.unparse(node.left)})", f"({ast.unparse(node.right)})"
    op = ARITHMETIC.get(type(node.op))
    if isinstance(node.op, ast.BitXor):
        yield MECHANICAL, f"{a} ** {b}", "makes a power of `{}`, which Python writes with **"
    if isinstance(node.op, ast.FloorDiv):
        yield 0, f"{a} / {b}", "stops `{}` from rounding down"
    if isinstance(node.op, ast.Mult) and ast.unparse(node.left).startswith("[["):
        hint = "separates the rows of `{}`, which repeats one list"
        yield MECHANICAL, f"[row[:] for row in {a} * {b}]", hint
    if op in ("+", "-"):
        yield 1, f"{a} {'-' if op == '+' else '+'} {b}", "changes a sign in `{}`"
    if op in ("-", "/"):
        yield 1, f"{b} {op} {a}", "turns `{}` the other way round"
    yield from ((3, f"{a} {other} {b}", "changes the operation in `{}`") for other in OPERATIONS)
    for kept, dropped in [(a, node.right), (b, node.left)]:
        yield 0, kept, f"removes the `{ast.unparse(dropped)}` from `{{}}`"
    words = terms(node)
    for i in range(1, len(words), 2):
        if words[i] in ("*", "**"):  # These bind differently, so the text is edited.
            new = [*words[:i], "*" * (3 - len(words[i])), *words[i + 1 :]]
            yield 3, " ".join(new), "exchanges a product and a power in `{}`"
    if isinstance(node.op, ast.BitAnd | ast.BitOr):
        yield from ((1, f"{a} {other} {b}", LOGIC) for other in "&|")


def _of_subscript(node: ast.Subscript) -> Iterator[Edit]:
    array = f"({ast.unparse(node.value)})"
    indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    texts = [ast.unparse(index) for index in indices]
    turned = ", ".join(texts[::-1] if len(texts) > 1 else [":", *texts])
    hint = "changes which entries `{}` picks"
    ranged = any(isinstance(x, ast.Slice) and ast.unparse(x) != ":" for x in indices)
    # Turning a range can work by chance, as when it then takes in everything.
    yield MECHANICAL, f"{array}[{turned}]", hint if ranged else "exchanges rows and columns in `{}`"
    for i, index in enumerate(indices):
        if isinstance(index, ast.Slice):
            ends = [ast.unparse(end) for end in (index.lower, index.upper) if end]
            others = [x for end in ends for x in (f"{end}:", f":{end}", end)] + ["1:", ":-1", ":"]
        else:
            others = [f":{texts[i]}", f":({texts[i]}) + 1", f"{texts[i]}:"]
        for other in others:
            yield 3, f"{array}[{', '.join([*texts[:i], other, *texts[i + 1 :]])}]", hint
    yield 1, array, "takes the whole, where `{}` takes a part"


def _of_call(node: ast.Call) -> Iterator[Edit]:
    owner, dot, name = ast.unparse(node.func).rpartition(".")
    args = [ast.unparse(arg) for arg in node.args]
    options = {str(keyword.arg): ast.unparse(keyword.value) for keyword in node.keywords}

    def called(name: str = name, args: list[str] = args, **changes: str) -> str:
        named = [f"{key}={value}" for key, value in (options | changes).items()]
        return f"{'np' if owner == 'math' else owner}{dot}{name}({', '.join(args + named)})"

    for slips, cures, hint in SWAPS:
        if name in slips.split():
            yield from ((0, called(cure), hint) for cure in cures.split() if cure != name)
    if name in ("sum", "mean", "min", "max", "median"):
        given = args if owner in ("", *MODULES) else [owner, *args]
        given = given + [f"{key}={value}" for key, value in options.items()]
        hint = "replaces `{}` with a version that skips NaN"
        yield 3, f"np.nan{name}({', '.join(given)})", hint  # It can hide what made the NaN.
    if name in ("range", "arange") and len(args) == 1:
        yield 1, called(args=[f"{args[0]} + 1"]), "makes `{}` stop later"
        yield 1, called(args=["1", *args]), "makes `{}` start later"
        yield 1, called(args=["1", f"{args[0]} + 1"]), "makes `{}` start and stop later"
    if name == "enumerate":
        yield 1, called(start="1"), "makes `{}` count from 1"
    if name == "argsort":
        hint = "takes ranks, where `{}` gives the positions in sorted order"
        yield 0, f"np.argsort({ast.unparse(node)})", hint
    if name in ALONG_AN_AXIS.split():
        hint = "changes the axis of `{}`" if "axis" in options else "gives `{}` an axis"
        yield from ((1, called(axis=axis), hint) for axis in ("0", "1", "-1", "None"))
        yield 1, called(keepdims="True"), "keeps the axis that `{}` drops, for broadcasting"
        yield 2, called(axis="-1", keepdims="True"), "makes `{}` treat each row by itself"
    if name == "cumsum":
        summed = args[0] if owner == "np" and args else owner
        yield 1, f"{ast.unparse(node)} - ({summed})", "leaves the current entry out of `{}`"
    if len(args) >= 2:
        yield 2, called(args=[*args[:-2], args[-1], args[-2]]), "swaps two arguments of `{}`"
    for inner in args + [owner] * (owner not in ("", *MODULES)):
        rank = UNWANTED if name in CAPS.split() else 1
        yield rank, inner, f"removes the `{name}` from `{{}}`"
