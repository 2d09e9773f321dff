"""Refuse bad input, with a message that names the cause."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

MAX_BYTES = 8 * 2**30  # the largest array that hedgelab will build


def check_size(what: str, shape: tuple[int, ...]) -> None:
    """Refuse to build an array of floats that is too large to hold."""
    size = 8 * math.prod(map(int, shape))
    if size > MAX_BYTES:
        raise MemoryError(
            f"{what} of shape {shape} would take {size / 2**30:,.1f} GiB, and the limit is "
            f"{MAX_BYTES / 2**30:g} GiB. Use fewer rounds, experts or runs at a time."
        )


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer, {least} or more, not {value!r}.")


def as_number(name: str, value: ArrayLike, high: float = math.inf) -> float:
    """One number in [0, high]."""
    number = as_numbers(name, value)
    if number.ndim or not 0 <= float(number) <= high:
        raise ValueError(f"{name} must be a number in [0, {high:g}], not {value!r}.")
    return float(number)


def as_numbers(name: str, values: ArrayLike) -> NDArray:
    """An array of real numbers. Boolean and integer arrays are not copied."""
    try:
        if hasattr(values, "filled"):  # what a masked array hides is missing
            values = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
        array = np.asarray(values)
        array = array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers, in rows of equal length: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be real numbers, not values of type {array.dtype}.")
    return array


def as_game(losses: ArrayLike) -> NDArray:
    """Losses of shape (..., T, N). Their values are checked by `check_losses`."""
    game = as_numbers("Losses", losses)
    if game.ndim < 2 or game.shape[-1] == 0:
        raise ValueError(
            "Losses need a row per round and a column per expert: shape (T, N) or (runs, T, N), "
            f"with at least one expert. Got shape {game.shape}."
        )
    return game


def in_range(losses: NDArray) -> bool:
    return losses.size == 0 or bool(losses.min() >= 0 and losses.max() <= 1)  # NaN fails too


def check_losses(game: NDArray, t: int = 1) -> None:
    """Name the first loss outside [0, 1] in a game whose first row is round t."""
    if not in_range(game):
        index = np.unravel_index(np.argmin((game >= 0) & (game <= 1)), game.shape)
        *run, row, column = map(int, index)
        where = "".join(f"run {r + 1}, " for r in run) + f"round {row + t}, expert {column + 1}"
        raise ValueError(
            f"Losses must lie in [0, 1], but the loss in {where} (counting from 1) "
            f"is {game[index]}."
        )


def as_distribution(name: str, values: ArrayLike, N: int) -> Array:
    p = as_numbers(name, values).astype(float)
    if p.shape != (N,) or not (p[p.argmin()] >= 0 and abs(np.add.reduce(p) - 1) <= 1e-6):
        fact = f"{name}: expected {N} non-negative numbers that sum to 1, got {p}."
        count = f" The game has {N} experts, but there are {p.size} numbers."
        raise ValueError(fact + count * (p.size != N))
    return p


def as_round(losses: ArrayLike, shape: tuple[int, ...], t: int) -> Array:
    """The losses of round t, as a new array of floats."""
    plain = type(losses) is np.ndarray and losses.dtype.kind == "f"
    row: Any = losses if plain else as_numbers("Losses", losses)
    if row.shape != shape:
        raise ValueError(f"Round {t} needs losses of shape {shape}, not {row.shape}.")
    if not 0 <= row.item(row.argmin()) <= row.item(row.argmax()) <= 1:  # quicker than min and max
        check_losses(row[..., None, :], t)
    return row.astype(float)
