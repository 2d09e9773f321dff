"""Whose points differ from the last run's, and why."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import tables
from .exports import COLUMNS, grade_row
from .records import TOTAL, Submission

Rows = dict[str, dict[str, Any]]  # rows of grades.csv, by student and sheet


def record(rows: list[Submission], standards: dict[str, str]) -> Rows:
    """The rows, each with digests of what its points depend on."""
    return {
        f"{s.student}, {s.sheet_name}": grade_row(s)
        | {"basis": {"file": s.checksum, **{name: standards[name] for name in s.results}}}
        for s in rows
    }


def first_release(grades: Path) -> Rows:
    """The rows of a run that left no record but its table."""
    try:
        header, *lines = tables.read(grades, lambda row: row[:2] == COLUMNS[:2], "headings")
    except (ValueError, FileNotFoundError):
        return {}
    rows = {}
    for line in lines:
        numbers = zip(header[3:], map(tables.number, line[3:]), strict=False)
        row = {name: value for name, value in numbers if value is not None}
        rows[", ".join(line[:2])] = row | {"student": "".join(line[:1]), "basis": {}}
    return rows


def between(before: Rows, now: Rows, rows: list[Submission]) -> Iterator[str]:
    left = {key: row for key, row in before.items() if "total" in row}
    for (key, new), s in zip(now.items(), rows, strict=True):
        former = sorted({f"{alias}, {s.sheet_name}" for alias in s.aliases} - now.keys())
        if not (found := [left.pop(name) for name in [key, *former] if name in left]):
            if s.graded and key in before:
                yield f"{key}: now graded, {s.total:g}."
            continue
        old = found[0]
        if not s.graded:
            yield f"{key}: {old['total']:g} is now no grade, as {s.path}: {s.status}."
        elif causes := list(_causes(old, new, s)):
            yield f"{key}: {old['total']:g} is now {s.total:g}. {' '.join(causes)}"
    for key, old in left.items():
        yield f"{key}: {old['total']:g} is now no grade, as this run has no such sheet."


def _causes(old: dict[str, Any], new: dict[str, Any], s: Submission) -> Iterator[str]:
    def differs(name: str) -> bool:
        return old["basis"].get(name) not in (None, new["basis"][name])

    for name, result in s.results.items():
        if abs(old.get(name, 0) - s.earned(name)) > 1e-4:
            causes = ["the notebook changed"] * differs("file")
            causes += ["its check, --seed or a limit changed"] * differs(name)
            if s.decisions[name].mark is not None:
                causes = ["it was overridden"]
            elif f"{name}: " in old.get("reasons", ""):
                causes.append("its override no longer counts")
            cause = (
                " and ".join(causes) or "its check, the grader, a helper file or the run differed"
            )
            verdict = f" ({result.mistake})" if result.mistake else ""
            yield f"{name} went from {old.get(name, 0):g} to {s.earned(name):g}{verdict}: {cause}."
    if abs(old.get("adjustment", 0) - s.adjustment) > 1e-4:
        reason = s.decisions[TOTAL].comment.rstrip(".") or "none is in force"
        yield f"Adjustment went from {old.get('adjustment', 0):g} to {s.adjustment:g}: {reason}."
    if abs(old.get("written", 0) - s.written) > 1e-4:
        voided = s.unmarked > old.get("unmarked", 0)
        cause = "a marked answer changed or lost its row" if voided else "marks were entered"
        cause = "two marks are in conflict" if voided and s.disputed else cause
        yield f"Written marks went from {old.get('written', 0):g} to {s.written:g}: {cause}."
    if old.get("total_possible", s.total_possible) != s.total_possible:
        yield f"The sheet was out of {old['total_possible']:g}, and is out of {s.total_possible}."
