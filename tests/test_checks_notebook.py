"""What a student sees: `check` and `summary`, alone and in a kernel under nbval."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from hedgelab.checks import CheckFailed, exercise
from hedgelab.checks.calling import run_cell
from hedgelab.classroom.build import DATA, build
from hedgelab.classroom.sheets import read_sheet, stub

SAMPLE = Path(__file__).parent / "sample"
SHEET = read_sheet(SAMPLE / "00_sample.ipynb")
ANSWER = {item.id: item.text("answer") for item in SHEET.coding}
PEEKS = ANSWER["sample_weights"].replace("axis=0) - losses", "axis=0)")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    shutil.copytree(SAMPLE, root / "solutions")
    build(root)
    return root


@pytest.fixture
def run(root, monkeypatch):
    """Run cells as a notebook would, after its imports."""
    monkeypatch.setattr(exercise, "DATA", root / DATA)
    namespace = {}

    def run(*cells):
        for cell in cells:
            run_cell(cell, namespace, "cell")

    run(SHEET.cells[1].source)
    return run


def failure(run, name):
    with pytest.raises(CheckFailed) as caught:
        run(f"check({name!r})")
    return str(caught.value)


def test_a_right_answer_is_confirmed(run, capsys):
    run(ANSWER["sample_regret"], 'check("sample_regret")')
    assert capsys.readouterr().out == "✓ sample_regret is right. 1 point.\n"


def test_a_failure_shows_the_input_and_expected_beside_got(run):
    run(PEEKS.replace("    L = ", "    print('eta is', eta)\n    L = "))
    text = failure(run, "sample_weights")
    assert "current round" in text
    assert "  losses = [[1., 0.],\n            [0., 1.]]\n  eta = 1.0" in text
    assert re.search(r"Expected: +Got:\n\[\[0.5 +, 0.5 +\], +\[\[0.26894, 0.73106\],", text)
    assert text.count("eta is") == 1


def test_a_small_difference_is_shown_with_enough_digits(run):
    run(ANSWER["sample_regret"].replace("- best", "- best + 3e-6"))
    expected, got = failure(run, "sample_regret").splitlines()[-1].split()
    assert expected != got


def test_a_large_result_is_cut_short(run):
    run("def sample_regret(loss, losses): return [list(range(100))] * 100")
    assert len(failure(run, "sample_regret")) < 2000


def test_an_unknown_name_or_an_unrun_cell(run):
    assert "no exercise called 'sample'" in failure(run, "sample")
    assert "run the cell" in failure(run, "sample_trap")
    run(ANSWER["sample_trap"])
    with pytest.raises(CheckFailed, match="in quotes"):
        run("check(sample_trap)")


def test_a_fault_in_an_earlier_answer_is_pointed_out(run):
    run(stub(ANSWER["sample_weights"]), ANSWER["sample_loss"])
    assert "uses sample_weights, which is not written yet" in failure(run, "sample_loss")
    run(PEEKS)
    assert "sample_weights, which fails its own check" in failure(run, "sample_loss")


def test_the_summary_follows_the_current_definitions(run, capsys):
    run(*ANSWER.values(), 'summary("00_sample")')
    assert "Solved 4 of 4: 10 of 10 points." in capsys.readouterr().out
    run(PEEKS, stub(ANSWER["sample_regret"]), 'summary("00_sample")')
    assert capsys.readouterr().out.splitlines()[:6] == [
        "✗ sample_weights  0/3  not right yet",
        "· sample_regret   0/1  to do",
        "✓ sample_trap     4/4  solved",
        "✗ sample_loss     0/2  not right yet",
        "",
        "Solved 1 of 4: 4 of 10 points.",
    ]


@pytest.fixture
def half_done(root):
    """The student's copy with one wrong answer, one that plots, one that raises, one blank."""
    notebook = nbformat.read(root / "exercises/00_sample.ipynb", 4)
    notebook.cells[1].source += (
        "\nimport pathlib, hedgelab.checks.exercise"
        f"\nhedgelab.checks.exercise.DATA = pathlib.Path({str(root / DATA)!r})"
    )
    plots = "    import matplotlib.pyplot as plt; plt.plot(loss); plt.show(); plt.plot(loss)\n"
    answers = {
        "sample_weights": PEEKS,
        "sample_regret": ANSWER["sample_regret"].replace("    return", plots + "    return"),
        "sample_trap": "def sample_trap(T):\n    return np.stack([np.ones(T), np.ones(2)])",
    }
    for cell in notebook.cells:
        if found := re.match(r"def (\w+)", cell.source):
            cell.source = answers.get(found[1], cell.source)
    return notebook


def test_in_a_kernel_a_failure_is_one_clean_error_and_one_picture(half_done):
    NotebookClient(half_done, coalesce_streams=True).execute()  # An error would stop it.
    shown = {cell.source: cell.get("outputs") for cell in half_done.cells}
    picture, error = shown['check("sample_weights")']
    assert re.search('<img src="data:image/png.* alt="Your weight', picture.data["text/html"])
    assert error.traceback[0] == "✗ sample_weights"
    (confirmation,) = shown['check("sample_regret")']
    assert confirmation.text.startswith("✓")
    (error,) = shown['check("sample_trap")']
    assert "  in sample_trap, line 2:  return np.stack([np.ones(T), np.ones(2)])" in error.traceback
    assert not re.search(r"\.py\b|Traceback", json.dumps(error))
    assert "of 2." in picture.data["text/html"]  # the rounds of the input that is printed
    assert "1 of 10 points" in shown['summary("00_sample")'][0].text


def test_in_a_kernel_no_accident_hangs_or_ticks_old_code(half_done):
    def shown(cell):
        return "\n".join(x.get("text") or "\n".join(x.traceback) for x in cell.outputs)

    check, right = 'check("sample_regret")', ANSWER["sample_regret"]
    start = "def sample_regret(loss, losses):\n    "
    stories = [
        ([right, right.replace("losses):", "losses)")], "before your edit"),
        ([right], "is right"),
        (["1 / 0\n" + right], "ZeroDivisionError"),
        ([right + "\n1 / 0"], "is right"),
        (["def g(x): return x", start + "return g(1)", "def g(x) return 2"], "g is still"),
        ([start + "return input()"], "cannot type"),
        ([start + "print('here')\n    while True: pass"], "line 3:  while True: pass"),
        ([start + "raise KeyboardInterrupt"], "You stopped the check"),
    ]
    sources = [source for cells, _ in stories for source in [*cells, check]]
    half_done.cells[2:] = map(nbformat.v4.new_code_cell, sources)
    with pytest.raises(CellExecutionError, match="You stopped"):  # Only this stops Run All.
        NotebookClient(half_done).execute()
    verdicts = [shown(cell) for cell in half_done.cells if cell.source == check]
    for verdict, (_, phrase) in zip(verdicts, stories, strict=True):
        assert phrase in " ".join(verdict.split("\n")) and len(verdict.splitlines()) < 20
    assert verdicts[-2].endswith("  here")


def test_work_that_was_not_run_is_not_called_to_do(run, capsys):
    run('summary("00_sample")')
    assert capsys.readouterr().out.count("not run") == 4


def test_nbval_is_a_progress_report(half_done, tmp_path):
    nbformat.write(half_done, tmp_path / "sheet.ipynb")
    command = [sys.executable, "-Xutf8", "-m", "pytest", "--nbval-lax", "--nbval-current-env"]
    done = subprocess.run([*command, "sheet.ipynb"], cwd=tmp_path, capture_output=True)
    report = done.stdout.decode()
    assert "3 failed" in report
    assert "current round" in report
    assert not re.search(r"notebook\.py|calling\.py|shape_base", report)
