"""The small edits that undo common slips. Each comes with a hint that does not spell it out."""

import ast
from collections.abc import Iterator, Sequence
from itertools import product

from hedgelab.checks.brackets import ARITHMETIC, MODULES, regroupings, terms

Edit = tuple[int, str, str]  # its rank, the new expression, and the hint
FURTHEST = 7  # the rank of the most far-fetched edits
MECHANICAL = -2  # of the edits that mend a misuse of Python, and could not solve a puzzle
UNWANTED = -1  # of removing a cap or a branch. Many edits switch one off, so this comes first.

EXTREME = "`{}` picks the wrong extreme"
REDUCTION = "`{}` combines the entries in the wrong way"
LOGIC = "`{}` confuses 'and' with 'or'"
REGROUPED = "`{}` has a bracket missing or in the wrong place"
SWAPS = [
    ("log10 log2", "log", "`{}` should use the natural logarithm"),
    ("log1p", "log", "`{}` adds 1 before it takes the logarithm"),
    ("min max", "min max", EXTREME),
    ("argmin argmax", "argmin argmax", EXTREME),
    ("minimum maximum", "minimum maximum", EXTREME),
    ("nanmin nanmax", "nanmin nanmax", EXTREME),
    ("min max argmin argmax", "min max argmin argmax", "`{}` confuses a value with its position"),
    ("sort argsort", "sort argsort", "`{}` confuses values with their positions"),
    ("min max minimum maximum", "min max minimum maximum", REDUCTION),
    ("sum mean cumsum prod cumprod min max", "sum mean cumsum prod cumprod min max", REDUCTION),
    ("std var median mean any all", "std var median mean any all", REDUCTION),
    ("floor ceil round int", "floor ceil round", "`{}` rounds the wrong way"),
    ("zeros ones", "zeros ones", "`{}` is the wrong starting value"),
    ("log", "log2", "`{}` has the wrong base"),
    ("exp log sqrt", "exp log sqrt", "`{}` applies the wrong function"),
]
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
            yield 1, str(not value), "{} is the wrong choice"
            return
        case ast.Constant(int() | float() as n):
            usual = [0, 1, 2, 4, 8, 0.5] if n <= 16 else [0, 1]
            for m in dict.fromkeys([n + 1, n - 1, -n, 2 * n, n / 2, *usual]):
                yield 2, f"({m})", "the number {} is not the right one"
            for form in ("{}", "1 / {}", "len({})", "{}.shape[-1]", "1 / {}.shape[-1]"):
                hint = "the number {} should depend on the input"
                yield from ((4, form.format(name), hint) for name in variables)
            yield from ((3, far, "the number {} is not the right one") for far in FAR)
            return
        case ast.Attribute(_, name) if name in REDUCTIONS.split():
            yield 0, f"{x}()", "`{}` has no brackets after it, so it is never called"
        case ast.Call():
            yield from _of_call(node)
        case ast.BinOp():
            yield from _of_operation(node)
        case ast.Compare(left, [_], [right]):
            for op in COMPARISONS:
                new = f"({ast.unparse(left)}) {op} ({ast.unparse(right)})"
                yield 1, new, "`{}` is not quite the right comparison"
            if ast.unparse(right).endswith("nan"):
                hint = "`{}` cannot find NaN, which is not equal even to itself"
                yield from ((0, f"{no}np.isnan({ast.unparse(left)})", hint) for no in ("", "~"))
            return
        case ast.Compare(left, ops, rights):
            for i, kind in product(range(len(ops)), (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
                other = ast.Compare(left, [*ops[:i], kind(), *ops[i + 1 :]], rights)
                yield 1, ast.unparse(other), "`{}` is not quite the right comparison"
            return
        case ast.BoolOp(_, values):
            parts = [f"({ast.unparse(value)})" for value in values]
            yield from ((1, word.join(parts), LOGIC) for word in (" and ", " or "))
            yield from ((UNWANTED, part, "`{}` has a condition too many") for part in parts)
            return
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield 1, ast.unparse(operand), "`{}` is the opposite of what is needed"
            return
        case ast.IfExp(test, body, orelse):
            yield 1, ast.unparse(ast.IfExp(test, orelse, body)), "`{}` has its two cases swapped"
            for case in (body, orelse):
                yield UNWANTED, ast.unparse(case), "`{}` needs only one of its two cases"
            return
        case ast.UnaryOp(ast.USub(), operand):
            yield 0, ast.unparse(operand), "`{}` has the wrong sign"
        case ast.Name():
            yield from ((3, name, "`{}` is the wrong variable here") for name in variables)
            yield from ((4, f"len({name})", "`{}` is the wrong count") for name in variables)
        case ast.Subscript():
            yield from _of_subscript(node)
            if isinstance(node.ctx, ast.Store):
                return
        case _:
            return
    if isinstance(node, ast.BinOp | ast.Call):
        yield from ((2, new, REGROUPED) for new in regroupings(node))
    # These come early, as an edit such as x ** 2 or x * 1 converts and copies too.
    yield 2, f"{x}.copy()", "`{}` is shared, not copied, so it changes under its other name too"
    yield 2, f"np.array({x})", "`{}` is a list, which does not behave like an array"
    hint = "`{}` holds integers or booleans, where floats are needed"
    yield MECHANICAL if isinstance(node, ast.Call) else 2, f"{x}.astype(float)", hint
    yield 2, f"-{x}", "`{}` has the wrong sign"
    yield 3, f"~{x}.astype(bool)", "`{}` is the opposite of what is needed"
    yield from ((3, f"{x} {op} 1", "`{}` is off by one") for op in "+-")
    yield 3, f"1 - {x}", "`{}` is the complement of what is needed"
    yield from ((3, f"0 * {x} + {n}", "`{}` should be a constant") for n in "01")
    yield 3, f"1 / {x}", "`{}` is upside down"
    yield 3, f"{x}[::-1]", "`{}` is in the reverse order"
    yield 3, f"{x}[:, 0]", "`{}` is a whole table, where one column is needed"
    yield from (
        (2, f"{x}[{part}]", "one end of `{}` should be left out here") for part in ("1:", ":-1")
    )
    yield 3, f"{x}.T", "`{}` has its axes in the wrong order"
    yield 4, f"{x}[:, None]", "`{}` is broadcast along the wrong axis"
    yield 3, f"{x}[-1]", "`{}` is a whole array, where one entry or row is needed"
    for new in (f"np.sqrt({x})", f"{x} ** 2"):
        yield 4, new, "`{}` has the wrong power. Look for a missing square or root"
    yield 4, f"np.abs({x})", "`{}` can be negative, where only its size matters"
    yield 4, f"np.maximum({x}, 0)", "`{}` can be negative, and should then count as 0"
    yield 4, f"np.sign({x})", "`{}` can be of any size, where only its sign matters"
    yield 4, f"np.log({x})", "`{}` lacks a logarithm"
    yield 4, f"np.exp({x})", "`{}` lacks an exponential"
    yield 4, f"np.cumsum({x}, axis=0)", "`{}` has single entries, where running totals are needed"
    yield 4, f"np.sum({x}, axis=-1)", "`{}` has not been added up"
    yield 4, f"{x} / np.sum({x}, axis=-1, keepdims=True)", "`{}` has not been normalised"
    for op in "*/":
        yield from ((5, f"{x} {op} {k}", "a constant factor is wrong or missing") for k in "248")
        yield from ((6, f"{x} {op} {v}", f"a factor `{v}` is missing") for v in variables)
    for op in "+-":
        yield from ((7, f"{x} {op} {v}", f"a term `{v}` is missing") for v in variables)


def _of_operation(node: ast.BinOp) -> Iterator[Edit]:
    a, b = f"({ast.unparse(node.left)})", f"({ast.unparse(node.right)})"
    op = ARITHMETIC.get(type(node.op))
    if isinstance(node.op, ast.BitXor):
        yield MECHANICAL, f"{a} ** {b}", "`{}` is not a power, which Python writes **"
    if isinstance(node.op, ast.FloorDiv):
        yield 0, f"{a} / {b}", "`{}` rounds down"
    if isinstance(node.op, ast.Mult) and ast.unparse(node.left).startswith("[["):
        hint = "`{}` repeats one list, so its rows change together"
        yield MECHANICAL, f"[row[:] for row in {a} * {b}]", hint
    if op in ("+", "-"):
        yield 1, f"{a} {'-' if op == '+' else '+'} {b}", "a sign is wrong in `{}`"
    if op in ("-", "/"):
        yield 1, f"{b} {op} {a}", "`{}` is the wrong way round"
    yield from ((3, f"{a} {other} {b}", "`{}` uses the wrong operation") for other in OPERATIONS)
    for kept, dropped in [(a, node.right), (b, node.left)]:
        yield 0, kept, f"the `{ast.unparse(dropped)}` in `{{}}` does not belong there"
    words = terms(node)
    for i in range(1, len(words), 2):
        if words[i] in ("*", "**"):  # These bind differently, so the text is edited.
            new = [*words[:i], "*" * (3 - len(words[i])), *words[i + 1 :]]
            yield 3, " ".join(new), "`{}` confuses a product with a power"
    if isinstance(node.op, ast.BitAnd | ast.BitOr):
        yield from ((1, f"{a} {other} {b}", LOGIC) for other in "&|")


def _of_subscript(node: ast.Subscript) -> Iterator[Edit]:
    array = f"({ast.unparse(node.value)})"
    indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    texts = [ast.unparse(index) for index in indices]
    turned = ", ".join(texts[::-1] if len(texts) > 1 else [":", *texts])
    yield MECHANICAL, f"{array}[{turned}]", "`{}` confuses rows with columns"
    for i, index in enumerate(indices):
        if isinstance(index, ast.Slice):
            ends = [ast.unparse(end) for end in (index.lower, index.upper) if end]
            others = [x for end in ends for x in (f"{end}:", f":{end}", end)] + ["1:", ":-1", ":"]
        else:
            others = [f":{texts[i]}", f":({texts[i]}) + 1", f"{texts[i]}:"]
        for other in others:
            new = ", ".join([*texts[:i], other, *texts[i + 1 :]])
            yield 3, f"{array}[{new}]", "`{}` picks the wrong entries"
    yield 1, array, "`{}` takes only a part, where the whole is needed"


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
        yield 1, f"np.nan{name}({', '.join(given)})", "`{}` does not skip NaN"
    if name in ("range", "arange") and len(args) == 1:
        yield 1, called(args=[f"{args[0]} + 1"]), "`{}` stops one short"
        yield 1, called(args=["1", *args]), "`{}` starts at 0"
        yield 1, called(args=["1", f"{args[0]} + 1"]), "`{}` starts at 0, and stops one short"
    if name == "enumerate":
        yield 1, called(start="1"), "`{}` starts at 0"
    if name == "argsort":
        hint = "`{}` gives the positions in sorted order, which are not the ranks"
        yield 0, f"np.argsort({ast.unparse(node)})", hint
    if name in ALONG_AN_AXIS.split():
        for axis in ("0", "1", "-1", "None"):
            fault = "runs along the wrong axis" if "axis" in options else "needs an axis"
            yield 1, called(axis=axis), f"`{{}}` {fault}"
        yield 1, called(keepdims="True"), "`{}` drops an axis that broadcasting needs"
        yield 2, called(axis="-1", keepdims="True"), "`{}` should treat each row by itself"
    if name == "cumsum":
        summed = args[0] if owner == "np" and args else owner
        yield 1, f"{ast.unparse(node)} - ({summed})", "`{}` includes the current round"
    if len(args) >= 2:
        yield 2, called(args=[*args[:-2], args[-1], args[-2]]), "`{}` has arguments swapped"
    for inner in args + [owner] * (owner not in ("", *MODULES)):
        rank = UNWANTED if name in CAPS.split() else 1
        yield rank, inner, f"the `{name}` in `{{}}` does not belong there"
