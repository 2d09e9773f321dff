"""An exercise as data, and the files in which `hedgelab build` keeps the visible ones."""

import json
import textwrap
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"
WIDTH, LINES = 110, "text in lines"


@dataclass(frozen=True)
class Exercise:
    """All that is needed to judge an answer. Every field is JSON data (see plain.py)."""

    id: str
    title: str
    points: int
    parameters: list[str]
    forbid: list[str]
    rtol: float
    atol: float
    plot: list[str] | None
    fixed_shape: bool
    verifier: str | None  # the source of a function
    cases: list[list[Any]]  # arguments, smallest first
    expected: list[Any]  # with a verifier, only their shapes
    mistakes: list[dict[str, Any]]  # name, hint, and outcomes: None where it happens to be right
    given: list[Any] = field(default_factory=list)  # the outcomes of a stub with a bug
    proof: dict[str, Any] = field(default_factory=dict)  # see proofs/forms.py


def load_sheets() -> dict[str, list[Exercise]]:
    """The exercises of every sheet, by the sheet's name."""
    return {path.stem: _exercises(path.read_bytes()) for path in sorted(DATA.glob("*.json"))}


@lru_cache(32)  # by content, as an author may rebuild a sheet while its kernel runs
def _exercises(content: bytes) -> list[Exercise]:
    return [Exercise(**fields) for fields in loads(content)]


def loads(content: bytes) -> Any:
    return json.loads(content, object_hook=lambda x: "\n".join(x[LINES]) if LINES in x else x)


def dumps(data: Any, indent: str = "") -> str:
    """JSON in short lines, so that a diff can be read."""
    if isinstance(data, str) and "\n" in data:
        data = {LINES: data.split("\n")}
    text, inner = json.dumps(data, ensure_ascii=False), indent + " "
    if not isinstance(data, list | dict) or len(indent + text) <= WIDTH:
        return text
    if isinstance(data, dict):
        items = [f"{inner}{json.dumps(key)}: {dumps(x, inner)}" for key, x in data.items()]
    elif all(isinstance(x, int | float) for x in data):
        items = [textwrap.indent(textwrap.fill(text[1:-1], WIDTH), inner)]
    else:
        items = [inner + dumps(x, inner) for x in data]
    return text[0] + "\n" + ",\n".join(items) + "\n" + indent + text[-1]
