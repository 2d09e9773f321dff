"""Judge the three forms of proof exercise. Each function raises `Wrong`, or returns on success."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from hedgelab.checks.proofs.formulas import Claim, Formula, Values, holds
from hedgelab.checks.proofs.search import Search
from hedgelab.checks.spec import Wrong, defined

GAP = "..."
NOT_WRITTEN = "This is not written yet. Replace each ... with your answer."


def judge_proof(proof: Mapping[str, Any], answer: Any, search: Search | None = None) -> None:
    form = {"chain": _chain, "assemble": _assemble, "repair": _repair}[proof["form"]]
    with np.errstate(all="ignore"):
        form(proof, answer, search or search_for(proof))


def search_for(proof: Mapping[str, Any]) -> Search:
    return _search(proof["quantities"], *((x, tuple(r)) for x, r in proof["ranges"].items()))


@cache
def _search(source: str, *ranges: tuple[str, tuple[float, float]]) -> Search:
    return Search(defined(source), dict(ranges))


def _blank(text: Any) -> bool:
    return isinstance(text, str) and text.strip() in ("", GAP)


def _chain(proof: Mapping[str, Any], answer: Any, search: Search) -> None:
    """proof["lines"] holds [relation, formula], or [relation, allowed names] for a gap."""
    relations, given = zip(*proof["lines"], strict=True)
    gaps = [k for k, line in enumerate(given) if isinstance(line, list)]
    answer = [answer] if isinstance(answer, str) else answer
    if not isinstance(answer, list | tuple) or len(answer) != len(gaps):
        raise Wrong("wrong-type", f"Return a list of the {len(gaps)} missing line(s), in order.")
    if all(map(_blank, answer)):
        raise Wrong("not-attempted", NOT_WRITTEN)
    lines = {k: Formula(line) for k, line in enumerate(given) if k not in gaps}
    for k, text in zip(gaps, answer, strict=True):
        if not _blank(text):
            lines[k] = _line(k + 1, text, given[k], search)
    lines = dict(sorted(lines.items()))

    def relation(j: int, k: int) -> str:
        return next((r for r in relations[j + 1 : k + 1] if r != "="), "=")

    def compare(j: int, k: int, name: str, verdict: str) -> None:
        """Raise unless line j stands to line k as the chain says."""
        if found := search.refute(lambda v: not holds(lines[j](v), relation(j, k), lines[k](v))):
            at = {i: float(np.mean(line(found[1]))) for i, line in lines.items()}
            a, b = apart(at[j], at[k])
            fact = f"The chain needs line {j + 1} {relation(j, k)} line {k + 1}, "
            fact += f"but here line {j + 1} is {a} and line {k + 1} is {b}."
            bars = {f"{relations[i]} line {i + 1}": value for i, value in at.items()}
            example = search.describe(*found, lines[j].names | lines[k].names)
            raise Wrong(name, f"{verdict}\n\n{example}\n{fact}", bars)

    written = [k for k in gaps if k in lines]
    anchor = {k: max(j for j in range(k) if j not in gaps) for k in written}
    for k in written:
        compare(anchor[k], k, "false-line", f"Line {k + 1} is false.")
    for j, k in pairwise(lines):
        if j in gaps:
            verdict = f"Line {j + 1} holds on every {search.noun} tried, "
            verdict += f"but it is too loose to reach line {k + 1}."
            if k in gaps:
                verdict = f"Lines {j + 1} and {k + 1} each hold on every {search.noun} tried, but "
                verdict += f"one does not lead to the other. Either line {j + 1} is too loose to "
                verdict += f"reach line {k + 1}, or line {k + 1} is too tight."
            if relation(j, k) == "=":
                verdict = f"Line {j + 1} holds on every {search.noun} tried, but line {k + 1} "
                verdict += "must be equal to it, and is not."
            compare(j, k, "too-loose", verdict)
        elif k not in gaps:
            compare(j, k, "false-line", f"The given line {k + 1} is false.")
    for j, k in pairwise(lines):
        one_step = k == j + 1 and relations[k] != "=" and (j in gaps) != (k in gaps)
        if one_step and all(holds(lines[j](v), "=", lines[k](v)) for _, v in search.tried):
            own, other = (j + 1, k + 1) if j in gaps else (k + 1, j + 1)
            hint = f"Line {own} is line {other} in other words: they are equal on every "
            raise Wrong("no-progress", f"{hint}{search.noun}. This step must be an inequality.")
    if missing := [k for k in gaps if k not in lines]:
        raise Wrong("unfinished", f"What you have written holds. Now write line {missing[0] + 1}.")


def _line(number: int, text: Any, allowed: list[str], search: Search) -> Formula:
    """A student's line, if it is a number made of the allowed quantities."""
    if not isinstance(text, str):
        raise Wrong("wrong-type", f'Line {number} should be a formula in quotes, like "2 * x".')
    line = Formula(text)
    if extra := sorted(line.names - set(allowed)):
        known = extra[0] in search.tried[0][1]
        hint = f"Line {number} mentions {extra[0]}, "
        hint += "which this step may not use." if known else "which is not a known quantity."
        raise Wrong("not-allowed", f"{hint} It may use only {', '.join(allowed)}.")
    if any(np.ndim(line(values)) for _, values in search.tried[:: len(search.tried) // 9 + 1]):
        raise Wrong("bad-formula", f"Line {number} is an array, not a number. Is a sum missing?")
    if found := search.refute(lambda values: np.isnan(line(values)).any()):
        hint = f"Line {number} can have no value. Look for 0 / 0, 0 * log(0), the root or log "
        hint += "of a negative number, or a power so large that it overflows."
        raise Wrong("no-value", f"{hint}\n\n{search.describe(*found, line.names)}")
    return line


def _assemble(proof: Mapping[str, Any], answer: Any, search: Search) -> None:
    """proof["steps"] holds each step's claim, and proof["seals"] the steps that it rests on."""
    steps = proof["steps"]
    if isinstance(answer, list | tuple) and all(isinstance(label, str) for label in answer):
        answer = " ".join(answer)
    if not isinstance(answer, str):
        raise Wrong("wrong-type", 'Return the letters of the steps in order, like "B A C".')
    if _blank(answer):
        raise Wrong("not-attempted", NOT_WRITTEN)
    order = re.findall(r"\w", answer.upper())
    for position, label in enumerate(order):
        _require_step(label, steps)
        before = set(order[:position])
        if label in before:
            raise Wrong("repeated-step", f"Step {label} appears twice.")
        so_far = f"So far so good: {' '.join(order[:position])}. " if position else ""
        if steps[label] and (refuted := refutation(Claim(steps[label]), search)):
            hint = f"{so_far}Step {label} is false, so leave it out.\n\n{refuted[1]}"
            raise Wrong("false-step", hint, refuted[2])
        missing = min(len(needs - before) for needs in unseal(proof, label))
        if missing:
            count = "1 step" if missing == 1 else f"{missing} steps"
            hint = f"{so_far}Step {label} is true, but does not follow yet. "
            raise Wrong("too-early", f"{hint}It rests on {count} that you have not put before it.")
    if proof["goal"] not in order:
        raise Wrong("unfinished", "Each of these steps follows, but none is the conclusion yet.")


def seal(label: str, needs: Iterable[str], steps: Mapping[str, str]) -> str:
    """What a step rests on, in a form that gives nothing away to a reader."""
    return hashlib.sha256(repr((label, sorted(needs), steps[label])).encode()).hexdigest()[:12]


def unseal(proof: Mapping[str, Any], label: str) -> list[set[str]]:
    """Each set of steps from which this one follows."""
    steps = proof["steps"]
    subsets = (set(x) for n in range(len(steps)) for x in combinations(steps, n))
    return [needs for needs in subsets if seal(label, needs, steps) in proof["seals"]]


def _repair(proof: Mapping[str, Any], answer: Any, search: Search) -> None:
    """proof["steps"] holds each step's claim. The answer is a step and an example."""
    if not (isinstance(answer, list | tuple) and len(answer) == 2 and isinstance(answer[0], str)):
        raise Wrong("wrong-type", "Return the false step's letter in quotes, and your example.")
    if _blank(answer[0]):
        raise Wrong("not-attempted", NOT_WRITTEN)
    label = answer[0].strip("() ").upper()
    _require_step(label, proof["steps"])
    claim = Claim(proof["steps"][label])
    if not any(claim.broken(tried) for _, tried in search.tried):
        hint = f"Step {label} holds on every {search.noun} that the search tried. "
        raise Wrong("true-step", f"{hint}Ask of each other step what it assumes.")
    _, values = search.read(answer[1])
    broken = claim.broken(values)
    if broken and not any(map(math.isnan, broken.values())):
        return
    hint = f"You are right to doubt step {label}, but your example does not break it."
    advice = "What does the step take for granted? Break that, by enough to outweigh any slack."
    raise Wrong("no-counterexample", f"{hint} There it reads {_reading(claim, values)}. {advice}")


def _reading(claim: Claim, values: Values) -> str:
    sides = [side(values) for side in claim.sides]
    sides = [np.array2string(x, precision=5, threshold=8) if x.ndim else f"{x:.5g}" for x in sides]
    return " ".join(f"{r} {x}" for r, x in zip(["", *claim.relations], sides, strict=True)).strip()


def _require_step(label: str, steps: Mapping[str, str]) -> None:
    if label not in steps:
        raise Wrong("unknown-step", f"There is no step {label[:20]}. Use {', '.join(steps)}.")


def refutation(claim: Claim, search: Search) -> tuple[dict[str, Any], str, dict[str, float]] | None:
    """The inputs that refute a claim, an account of them, and the claim's two sides there."""
    if not (found := search.refute(claim.broken)):
        return None
    sides = claim.broken(found[1])
    (left, right), (a, b) = sides, apart(*sides.values())
    fact = f"It claims {left} {right}.\nHere the left side is {a}, and the right side is {b}."
    return found[0], f"{search.describe(*found, claim.names)}\n{fact}", sides


def apart(a: float, b: float) -> tuple[str, str]:
    """Two numbers, with enough digits to tell them apart."""
    digits = next((n for n in range(4, 17) if f"{a:.{n}g}" != f"{b:.{n}g}"), 4)
    return f"{a + 0:.{digits}g}", f"{b + 0:.{digits}g}"
