"""Arguments and results as JSON data, so that nothing but data passes between processes."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, MappingView, Sequence
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

import hedgelab as hl

MAX_ENTRIES, MAX_DEPTH = 1_000_000, 20
DTYPES = {"b": bool, "i": int, "u": int, "f": float}
SCALARS = float | int | np.bool_ | Real | Decimal | None  # The abstract classes are slow to test.


class NotPlain(ValueError):
    """A value that cannot be written as data."""


def encode(value: Any, learners: bool = False) -> Any:
    """`value` as JSON data. `learners` admits hedgelab's learners, by name and fields."""
    room = MAX_ENTRIES

    def spend(entries: int) -> None:
        nonlocal room
        room -= entries
        if room < 0:
            raise NotPlain(f"it has more than {MAX_ENTRIES:,} entries")

    def visit(x: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise NotPlain("it is nested too deeply")
        if isinstance(x, str):
            spend(len(x) + 1)
            return str(x)
        if isinstance(x, SCALARS):
            spend(1)
            return _scalar(x)
        if hasattr(x, "__array__") and not isinstance(x, type):
            array = np.asarray(x)
            spend(array.size)
            if array.dtype.kind in "OU" or (array.ndim == 0 and array.dtype.kind in DTYPES):
                return visit(array.tolist(), depth)
            if array.dtype.kind not in DTYPES:
                raise NotPlain(f"a value of type {array.dtype} is not plain data")
            kind = array.dtype.kind.replace("u", "i")
            entries: Any = array.astype(DTYPES[kind]).ravel().tolist()
            return {"array": entries, "shape": list(array.shape), "kind": kind}
        if isinstance(x, Mapping):
            spend(1)
            if learners and not all(isinstance(key, str) for key in x):
                raise NotPlain("the keys of a dict in a case must be strings")
            return {"dict": {str(key): visit(item, depth + 1) for key, item in x.items()}}
        if isinstance(x, Sequence | Iterator | MappingView):
            spend(1)
            items = [visit(item, depth + 1) for item in islice(x, MAX_ENTRIES)]  # type: ignore[arg-type]
            return {"tuple": items} if isinstance(x, tuple) else items
        name = type(x).__name__
        if learners and dataclasses.is_dataclass(x) and getattr(hl, name, None) is type(x):
            fields = [field.name for field in dataclasses.fields(x) if field.init]
            settings = {key: visit(getattr(x, key), depth + 1) for key in fields}
            return {"learner": name, "fields": settings}
        if x is ...:
            raise NotPlain("it holds the placeholder `...`. Write the part that it stands for")
        if isinstance(x, hl.Run):
            raise NotPlain("it is a whole Run. Return a part of it, such as its .regret")
        if callable(x):
            called = getattr(x, "__name__", name)
            raise NotPlain(
                f"it holds the function {called}. To call it, add brackets: {called}(...)"
            )
        raise NotPlain(f"a value of type {name} is not plain data")

    return visit(value, 0)


def _scalar(x: Any) -> bool | int | float | None:
    if x is None:
        return None
    if isinstance(x, bool | np.bool_):
        return bool(x)
    return int(x) if isinstance(x, Integral) and abs(int(x)) < 2**63 else float(x)


def decode(data: Any, learners: bool = False, depth: int = 0) -> Any:
    """A fresh value from `encode`'s data. Builds no learner unless asked to."""
    if depth > MAX_DEPTH:
        raise NotPlain("it is nested too deeply")
    match data:
        case None | bool() | int() | float() | str():
            return data
        case list() if len(data) <= MAX_ENTRIES:
            return [decode(item, learners, depth + 1) for item in data]
        case {"tuple": list(items)}:
            return tuple(decode(items, learners, depth))
        case {"dict": dict(items)}:
            return {key: decode(item, learners, depth + 1) for key, item in items.items()}
        case {"array": list(entries), "shape": list(shape), "kind": str(kind)} if _small(shape):
            return np.array(entries, dtype=DTYPES[kind]).reshape(shape)
        case {"learner": name, "fields": fields} if learners:
            return getattr(hl, name)(**decode({"dict": fields}, learners))
    raise NotPlain("it is not plain data")


def _small(shape: list[Any]) -> bool:
    valid = len(shape) <= MAX_DEPTH and all(isinstance(n, int) and n >= 0 for n in shape)
    return valid and math.prod(max(n, 1) for n in shape) <= MAX_ENTRIES
