"""Call a student's function on one case and report what happened, as JSON data.

This is the only part of a check that runs student code. It knows nothing of the right answer.
"""

import builtins
import inspect
import io
import json
import linecache
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from operator import attrgetter
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

import hedgelab as hl
from hedgelab.checks.plain import NotPlain, decode, encode
from hedgelab.checks.watchdog import TooSlow, Watchdog

MAX_TEXT = 600
TIME_LIMIT = 5  # seconds for one call, in the check and in the grader
PACKAGES = {"hedgelab", "numpy", "pandas", "scipy", "matplotlib", "IPython", "ipykernel"}
LIBRARIES = PACKAGES | sys.stdlib_module_names


def run_cell(source: str, namespace: dict[str, Any], name: str) -> None:
    """Run plain Python in `namespace`, keeping the source so that errors can quote it."""
    filename = f"<{name} {hash(source):x}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), namespace)


def call(
    function: Any,
    case: list[Any],
    forbid: Sequence[str] = (),
    seconds: float = TIME_LIMIT,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, Any]:
    """The outcome of `function` on fresh copies of the arguments: a value or a problem."""
    if not callable(function):
        message = "The function is not defined. Keep its name, and run the cell that holds it."
        return {"problem": "undefined", "message": message}
    arguments = decode(case, learners=True)
    printed = _Head()
    outcome: dict[str, Any]
    with (
        redirect_stdout(printed),
        redirect_stderr(printed),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="warn", under="ignore"),
        _no_keyboard(),
    ):
        used: list[str] = []
        watchdog = Watchdog(seconds, clock)
        try:
            try:
                with _watch(forbid, used):
                    result = encode(function(*arguments))
            finally:
                watchdog.stop()
            if watchdog.fired:  # and the student's code caught it
                raise TooSlow
            outcome = {"value": result, "modified": _modified(arguments, case)}
        except TooSlow as error:
            message = (
                f"Your code was stopped after {seconds:g} seconds, the limit for one call. "
                "Look for a loop that never ends, or for work that is repeated. It was then here:"
            )
            outcome = {"problem": "timeout", "message": message + place(error, whole=True)}
        except NotPlain as error:
            message = f"The result should be made of numbers, arrays or text, but {error}."
            outcome = {"problem": "wrong-type", "message": message}
        except (Exception, SystemExit) as error:
            outcome = _explain(error, function)
    if used:
        message = f"This relies on hedgelab's own {used[0]}. Here you are asked to do without it."
        outcome = {"problem": "forbidden", "message": message}
    return outcome | {"printed": printed.getvalue()}


class _Head(io.StringIO):
    """A stream that keeps only the start of what it is given."""

    def write(self, text: str) -> int:
        super().write(text[: MAX_TEXT - self.tell()])
        return len(text)


@contextmanager
def _no_keyboard() -> Iterator[None]:
    def refuse(*_: Any) -> str:
        raise EOFError

    builtins.input, original = refuse, builtins.input
    try:
        yield
    finally:
        builtins.input = original


def _modified(arguments: list[Any], case: list[Any]) -> list[int]:
    def changed(argument: Any, original: Any) -> bool:
        try:  # Compared as text, because NaN differs from itself.
            return json.dumps(encode(argument, learners=True)) != json.dumps(original)
        except NotPlain:
            return True

    return [i for i, argument in enumerate(arguments) if changed(argument, case[i])]


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_students(frame: FrameType) -> bool:
    return _module(frame).partition(".")[0] not in LIBRARIES


def _own_steps(error: BaseException) -> list[tuple[FrameType, int]]:
    return [step for step in traceback.walk_tb(error.__traceback__) if _is_students(step[0])]


def place(error: BaseException, whole: bool = False) -> str:
    """The student's own line at which this was raised. `whole` adds the one that led to it."""
    steps, text = _own_steps(error), ""
    for frame, number in dict.fromkeys(steps[:whole] + steps[-1:]):
        line = linecache.getline(frame.f_code.co_filename, number or 0).strip()
        text += f"\n  in {frame.f_code.co_name}, line {number}:  {line[:200]}"
    return text


def own_functions(function: Any) -> dict[str, FunctionType]:
    """An answer, and the functions of its notebook that it uses, directly or not."""

    def names(code: Any) -> list[str]:
        inner = [x for x in code.co_consts if isinstance(x, CodeType)]
        return [*code.co_names, *(name for x in inner for name in names(x))]

    def unwrapped(f: Any) -> Any:  # without functools.cache
        return f.__wrapped__ if hasattr(f, "cache_clear") else f

    found: dict[str, FunctionType] = {}
    waiting = [function := unwrapped(function)]
    for f in map(unwrapped, waiting):
        ours = isinstance(f, FunctionType) and f.__globals__ is function.__globals__
        if ours and f.__name__ not in found:
            found[f.__name__] = f
            waiting += map(f.__globals__.get, names(f.__code__))
    return found


def _explain(error: BaseException, function: Any) -> dict[str, Any]:
    """An exception as an outcome."""
    own = _own_steps(error)
    kind = type(error).__name__
    message = f"Your code raised {kind}: {str(error)[:200].strip()}".rstrip(": ")
    if isinstance(error, SystemExit):
        message = "Your code calls sys.exit() or exit(). Use return to leave a function."
    elif kind in ("EOFError", "StdinNotImplementedError"):
        message = "Your code calls input(). A check cannot type: use the function's arguments."
    elif isinstance(error, UnboundLocalError):
        message += ". No line that sets it has run yet. Was a loop empty, or a branch skipped?"
        message += " If it belongs to an outer function, this one needs `nonlocal` to change it."
    elif isinstance(error, NameError):
        message += ". Check its spelling. If an earlier cell defines it, run that cell."
    elif isinstance(error, TypeError) and not own:
        message += ". Keep the parameters that the stub came with."
    elif "builtin_function_or_method" in message or "'method'" in message:
        message += ". A method such as .min is used without its brackets: write .min()."
    if own and kind == "NotImplementedError":
        name = own[-1][0].f_code.co_name
        message = f"{name} is not written yet. Replace its line `raise NotImplementedError`."
        if name != getattr(function, "__name__", name):
            message = f"This uses {name}, which is not written yet."
        return {"problem": "not-attempted", "message": message}
    return {"problem": "error", "error": kind, "message": message + place(error)}


def resolve(name: str) -> Any:
    """The module, class or function behind a forbidden name such as "hl.softmin"."""
    return hl if name == "hl" else inspect.unwrap(attrgetter(name.removeprefix("hl."))(hl))


@contextmanager
def _watch(forbid: Sequence[str], used: list[str]) -> Iterator[None]:
    """Collect the forbidden things that get called. Watching calls, not names, sees aliases."""
    targets = [resolve(name) for name in forbid]

    def profile(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and not used and _is_mathematics(frame) and _from_outside(frame):
            used.extend(filter(None, (_use(frame, target) for target in targets)))

    previous = sys.getprofile()
    sys.setprofile(profile if targets else previous)
    try:
        yield
    finally:
        sys.setprofile(previous)


def _is_mathematics(frame: FrameType) -> bool:
    module = _module(frame)
    return module.startswith("hedgelab.") and not module.startswith("hedgelab.checks")


def _from_outside(frame: FrameType) -> bool:
    """Whether the caller is the student, rather than another part of hedgelab."""
    caller = frame.f_back
    while caller and not _is_students(caller) and not _module(caller).startswith("hedgelab."):
        caller = caller.f_back  # a decorator, or a function such as np.apply_along_axis
    return caller is None or not _is_mathematics(caller)


def _use(frame: FrameType, target: Any) -> str | None:
    """A name for the call that starts in `frame`, if it is a use of `target`."""
    if inspect.ismodule(target):
        if f"{_module(frame)}.".startswith(f"{target.__name__}."):
            owner = frame.f_locals.get("self")
            return frame.f_code.co_name if owner is None else type(owner).__name__
    elif inspect.isclass(target):
        for argument in frame.f_locals.values():
            if isinstance(argument, target):
                return next(c.__name__ for c in type(argument).__mro__ if c in vars(hl).values())
    elif frame.f_code is target.__code__:
        return target.__name__
    return None
