"""The inputs on which claims are tried, and how a refuting one is made smaller.

An input is a game `losses`, one round's losses `l`, a distribution `p` or `q`, or a number from a
range (low, high). The ranges of `T` and `N` also limit the shapes of the arrays.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from hedgelab import softmin

Inputs = dict[str, Any]
Ranges = Mapping[str, Sequence[float]]
ARRAYS = ("losses", "l", "p", "q")
WIDE = 64  # the most experts in a random game
SHAPES: Ranges = {"T": (1, 2000), "N": (2, WIDE)}


def trials(names: Sequence[str], ranges: Ranges, count: int) -> Iterator[Inputs]:
    """Values for these inputs. They are the same on every call, so a verdict never changes."""
    rng = np.random.default_rng(0)
    for losses in _games(rng, {**SHAPES, **ranges}, count):
        N = losses.shape[1]
        arrays = {"losses": losses, "l": losses[-1], "p": _weights(rng, N), "q": _weights(rng, N)}
        inputs = {x: arrays[x] if x in ARRAYS else _number(rng, *ranges[x]) for x in names}
        yield inputs
        if "losses" in names and "q" in names:  # A bound for every q is tightest near the leader.
            L = losses.sum(axis=0)
            yield inputs | {"q": softmin(20 * L / (np.ptp(L) or 1))}
    if len(names) <= 4 and not set(names) & set(ARRAYS):  # Chance seldom finds a corner.
        for corner in product(*(_ends(*ranges[x]) for x in names)):
            yield dict(zip(names, corner, strict=True))
    numbers = [x for x in names if x not in ARRAYS]
    if (
        "losses" in names and 0 < len(numbers) <= 3
    ):  # Nor does it pair a hard game with its numbers.
        for losses in _hard_games(rng, {**SHAPES, **ranges}):
            N = losses.shape[1]
            arrays = {"losses": losses, "l": losses[-1], "p": np.ones(N) / N, "q": np.ones(N) / N}
            for point in product(*(_spread(*ranges[x]) for x in numbers)):
                values = arrays | dict(zip(numbers, point, strict=True))
                yield {x: values[x] for x in names}


def shape_of(inputs: Inputs) -> dict[str, int]:
    """T and N, as far as the arrays among the inputs have them."""
    shapes = [inputs[name].shape for name in ARRAYS if name in inputs]
    return dict(zip("NT", reversed(shapes[0]), strict=False)) if shapes else {}


def size(inputs: Inputs) -> int:
    return sum(np.size(value) for value in inputs.values())


def _games(rng: np.random.Generator, shapes: Ranges, count: int) -> Iterator[np.ndarray]:
    """Every tiny game of zeros and ones, then `count` short ones, and a few long ones."""
    (T_min, T_max), (N_min, N_max) = (map(int, shapes[name]) for name in "TN")
    for T, N in [(1, 2), (2, 2), (1, 3), (3, 2), (2, 3)]:
        if T_min <= T <= T_max and N_min <= N <= N_max:
            yield from (np.reshape(bits, (T, N)) for bits in product([0.0, 1.0], repeat=T * N))
    usual = max(N_min, min(N_max, WIDE))
    for k in range(count):
        T = _number(rng, T_min, min(T_max, T_min + int(rng.choice([5, 12, 40, 150]))))
        N = _number(rng, N_min, min(usual, N_min + int(rng.choice([1, 2, 6, usual]))))
        scale = rng.choice([1, 1, 1, 1, 0.5, 0.1, 0.01])
        losses = scale * _pattern(rng, k % PATTERNS, T, N)
        yield losses + (1 - scale) * (rng.random() < 0.2)
    for N in [N_min, 4, 16]:  # A constant that is a little too small fails in long games only.
        for k in range(PATTERNS):
            yield _pattern(rng, k, T_max, min(max(N, N_min), N_max))


def _hard_games(rng: np.random.Generator, shapes: Ranges) -> Iterator[np.ndarray]:
    """A perfect expert, the trap and a collapse. With very many experts, the largest game too."""
    (T_min, T_max), (N_min, N_max) = (map(int, shapes[name]) for name in "TN")
    T, N = max(T_min, min(T_max, 60)), max(N_min, min(N_max, 6))
    yield from (_pattern(rng, k, T, N) for k in (PERFECT, TRAP, COLLAPSE))
    if N_max > WIDE:
        yield _pattern(rng, PERFECT, T_max, N_max)


PATTERNS, PERFECT, TRAP, COLLAPSE = 13, 4, 8, 12


def _pattern(rng: np.random.Generator, k: int, T: int, N: int) -> np.ndarray:
    t, i, u = np.arange(T)[:, None], np.arange(N), rng.random((T, N))
    turns, change = (t + i) % 2, rng.integers(T + 1)
    patterns: list[Callable[[], Any]] = [
        lambda: u.round(2),
        lambda: u < 0.5,
        lambda: u < 0.1,
        lambda: u < np.where(i == 0, 0.3, 0.6),  # a gap
        lambda: i > 0,  # a perfect expert
        lambda: i == 0,  # a hopeless one
        lambda: i > rng.integers(N),  # several perfect ones
        lambda: i * 0 + rng.integers(2),  # all alike
        lambda: np.where(t == 0, 0.5 * turns, turns),  # the trap
        lambda: i == t % N,  # each loses in turn
        lambda: np.where(t < change, turns, i > 0),  # a breakaway
        lambda: np.where(t < T - 4 * math.sqrt(T), turns, i > 0),  # a late one
        lambda: np.where(t < change, i > 0, i == 0),  # the leader collapses
    ]
    return np.zeros((T, N)) + patterns[k]()


def _weights(rng: np.random.Generator, N: int) -> np.ndarray:
    """Even, random, or with some experts all but ignored. No weight is 0."""
    w = [np.ones(N), rng.random(N) + 0.01, 10.0 ** -rng.integers(0, 5, N)][rng.integers(3)]
    return w / w.sum()


def _number(rng: np.random.Generator, low: float, high: float) -> Any:
    """An end of the range, or a short number in it, of any magnitude. Whole if the ends are."""
    u = rng.random()
    near = low * (high / low) ** u if low > 0 else (low + u * (high - low)) / 10 ** rng.integers(3)
    x = [low, high, low + u * (high - low), near][rng.choice(4, p=[0.1, 0.1, 0.3, 0.5])]
    x = min(max(float(f"{x:.2g}"), low), high)
    return round(x) if is_whole(low, high) else float(x)


def _ends(low: float, high: float) -> list[Any]:
    """The ends of a range, and numbers just inside, for inputs whose assumptions rule ends out."""
    if is_whole(low, high):
        return [low, high]
    near = [low + min(abs(low) or math.inf, high - low) / 50, high - (high - low) / 100]
    return [float(low), float(high), *(min(max(float(f"{x:.3g}"), low), high) for x in near)]


def _spread(low: float, high: float) -> list[Any]:
    """The ends of a range, and two short numbers between."""
    inner = [min(max(float(f"{x:.2g}"), low), high) for x in np.linspace(low, high, 4)[1:3]]
    return [round(x) if is_whole(low, high) else float(x) for x in (low, *inner, high)]


def is_whole(low: float, high: float) -> bool:
    return isinstance(low, int) and isinstance(high, int)


def simpler(inputs: Inputs) -> Iterator[Inputs]:
    """The inputs with fewer rounds, fewer experts or rounder numbers. Some may be out of range."""
    arrays = {name: inputs[name] for name in ARRAYS if name in inputs}
    if "losses" in arrays:
        for cut in _cuts(len(arrays["losses"])):
            yield inputs | {"losses": np.delete(arrays["losses"], cut, axis=0)}
    for cut in _cuts(max((x.shape[-1] for x in arrays.values()), default=0)):
        kept = {name: np.delete(x, cut, axis=-1) for name, x in arrays.items()}
        yield inputs | {name: x / x.sum() if name in ("p", "q") else x for name, x in kept.items()}
    for name, x in inputs.items():
        if isinstance(x, int):
            yield from (inputs | {name: n} for n in (1, 2, x // 2, x - 1) if 0 <= n < x)
        for digits in range(5):
            rounded: Any = np.round(x, digits) if name in arrays else round(x, digits)
            if name in ("p", "q"):
                rounded[rounded.argmax()] += 1 - rounded.sum()
            if np.allclose(rounded, x, rtol=0, atol=1e-12):
                break
            yield inputs | {name: rounded}


def _cuts(n: int) -> Iterator[slice]:
    """Halves of a range, then quarters, and so on."""
    width = n
    while width := width // 2:
        yield from (slice(max(end - width, 0), end) for end in range(n, 0, -width))
