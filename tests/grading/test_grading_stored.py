"""What release 0.1.0 stored opens whole, and only a wrong answer that is now caught loses points.

stored/class.zip holds synthetic answers to that release's sheet 2, zipped as Finder does. They
have a photo, a PDF, text in odd places, a deleted exercise, and code that is wrong on some unseen
inputs only. stored/out.zip is the folder into which that release graded them, with marks typed.
"""

import shutil
from pathlib import Path

import pytest
from classwork import ROOT, answers, folder, grade, table

from hedgelab.classroom import specs

STORED = Path(__file__).parent / "stored"
PHOTO = "![](attachment:image.png)"
NUMBERS = ("points", "possible", "written", "unmarked", "total", "total_possible")


@pytest.mark.parametrize("whole_folder", [True, False], ids=["output folder", "marks file alone"])
def test_same_totals(tmp_path, whole_folder, capsys, monkeypatch):
    # The check's further draws would expose the answer whose mark shows that the seed is kept.
    monkeypatch.setattr(specs, "MORE", 0)
    shutil.unpack_archive(STORED / "out.zip", out := tmp_path / "old")
    before, marks = table(out / "grades.csv"), (out / "marks.csv").read_bytes()
    if not whole_folder:
        out = folder(tmp_path / "new", {"marks.csv": marks})
    rows = grade(STORED / "class.zip", out, solutions=ROOT / "solutions")

    assert [row["student"] for row in rows] == ["deleter (1235)", "pdf", "student_7 (1234)", "Zoë"]
    before.append(before.pop(0))
    assert [row["total"] for row in rows] == ["29.5", "28.5", "29", "30.5"]
    assert [[row[n] for n in NUMBERS] for row in rows] == [[r[n] for n in NUMBERS] for r in before]
    assert [file.read_bytes() for file in out.glob("marks*")] == [marks]
    assert "is now" not in capsys.readouterr().out and not (out / "kept").exists()
    assert not (out / "written.html").exists()
    shown = {answer.text for answer in answers(out)} - {""}
    assert shown == {"Because.", "See the PDF.", PHOTO, f"The gap is 0.\n\n{PHOTO}"}
    assert [answer.elsewhere for answer in answers(out)].count("My proofs are on paper.") == 3


def test_a_wrong_answer_that_is_now_caught_is_named(tmp_path, capsys):
    shutil.unpack_archive(STORED / "out.zip", out := tmp_path / "old")
    marks = (out / "marks.csv").read_bytes()
    rows = grade(STORED / "class.zip", out, solutions=ROOT / "solutions")
    assert [row["total"] for row in rows] == ["29.5", "28.5", "27", "30.5"]
    (change,) = [line for line in capsys.readouterr().out.splitlines() if "is now" in line]
    assert "student_7" in change and (out / "marks.csv").read_bytes() == marks
