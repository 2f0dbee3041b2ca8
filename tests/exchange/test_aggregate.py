import csv
import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from shapely import Polygon


def aggregate(tmp_path, text, *options, out="out.csv"):
    """These tests have no database, which shows that the command needs none."""
    (tmp_path / "in.csv").write_text(text)
    quiet = {"stdout": StringIO(), "stderr": StringIO()}
    call_command("aggregate", str(tmp_path / "in.csv"), "--out", str(tmp_path / out), *options, **quiet)
    return list(csv.reader((tmp_path / out).read_text().splitlines()))


def test_boxes_are_fused_and_an_empty_answer_is_a_vote(tmp_path):
    rows = [f"=p,{worker},10,20,30,40.5\nq,{worker},,,," for worker in "abc"]
    header, (*found, confidence) = aggregate(
        tmp_path, "\n".join(["item,worker,x,y,w,h", *rows, "q,d,1,1,9,9"])
    )
    assert header == ["item", "x", "y", "w", "h", "confidence"]
    assert found == ["'=p", "10", "20", "30", "40.5"]
    assert 0.5 < float(confidence) <= 1


def test_polygons_are_fused(tmp_path):
    rows = [f'p,{x},"[[{x}, 0], [{x + 100}, 0], [{x}, 100]]"' for x in (0, 2, 4)]
    header, (_, polygon, _) = aggregate(tmp_path, "\n".join(["item,worker,polygon", *rows]))
    assert header == ["item", "polygon", "confidence"]
    assert Polygon(json.loads(polygon)).hausdorff_distance(Polygon([(2, 0), (102, 0), (2, 100)])) < 5


@pytest.mark.parametrize(("method", "objects"), [("default", 3), ("paper", 1), ("dbscan", 3)])
def test_clicks_are_fused(tmp_path, method, objects):
    rows = [f"p,{y},{x},{y}\nq,{y},," for x in (10, 100, 190) for y in (49, 50, 51)]
    header, *found = aggregate(tmp_path, "\n".join(["item,worker,x,y", *rows]), "--method", method)
    assert header == ["item", "x", "y", "confidence"]
    assert [(item, round(float(y))) for item, _, y, _ in found] == [("p", 50)] * objects


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,worker,fish\np,a,cod", "line 1: the answers that can be consolidated are polygon or x,y,w,h"),
        ("item,worker,x,y,w,h\n", "in.csv: there are no answers"),
        ("item,worker,x,y,w,h\np,,1,1,9,9", "line 2: worker is empty"),
        ("item,worker,x,y,w,h\np,a,1,1,,", "line 2: w is empty"),
        ("item,worker,x,y\np,a,1,", "line 2: y is empty"),
        ("item,worker,x,y\np,a,1,1e9", "line 2: a click must lie within"),
        ("item,worker,x,y,width,height\np,a,1,1,9,9", "line 1: there is a column called width"),
        ("item,worker,polygon\np,a,round", "line 2: polygon is 'round'"),
    ],
)
def test_bad_answers_are_named_and_nothing_is_written(tmp_path, text, message):
    with pytest.raises(CommandError, match=message):
        aggregate(tmp_path, text)
    assert not (tmp_path / "out.csv").exists()


def test_bad_options_are_refused(tmp_path):
    text = "item,worker,x,y,w,h\np,a,1,1,9,9"
    with pytest.raises(CommandError, match="no method called 'guess'"):
        aggregate(tmp_path, text, "--method", "guess")
    with pytest.raises(CommandError, match="would overwrite"):
        aggregate(tmp_path, text, out="in.csv")


LABELS = "item,worker,label\n" + "".join(
    f"p,{worker},{first}\nq,{worker},\nr,{worker},{third}\n"
    for worker, first, third in zip("abc", ["Cod", "cod", "Cod"], ["=ling", "=ling", "Cod"], strict=True)
)


@pytest.mark.parametrize("method", ["default", "majority", "GLAD", "glad-seeded", "dawid-skene"])
def test_labels_are_aggregated_whatever_their_capitals(tmp_path, method):
    header, *found = aggregate(tmp_path, LABELS, "--method", method)
    assert header == ["item", "label", "confidence"]
    assert [row[:2] for row in found] == [["p", "Cod"], ["q", ""], ["r", "'=ling"]]
    assert all(0.5 < float(row[2]) <= 1 for row in found)


def test_experts_labels_prevail(tmp_path):
    (tmp_path / "experts.csv").write_text("Item;Label\nr;Hake\np;\nelsewhere;Cod")
    found = aggregate(tmp_path, LABELS, "--method", "glad-seeded", "--experts", str(tmp_path / "experts.csv"))
    assert [row[:2] for row in found[1:3]] == [["p", "Cod"], ["q", ""]]
    assert found[3:] == [["r", "Hake", "1"]]


@pytest.mark.parametrize(
    ("answers", "experts", "out", "message"),
    [
        (LABELS, "item,label\np,cod\np,ling", "out.csv", "experts.csv.*line 3: item 'p' is both"),
        (LABELS, "item,label\nz,cod", "out.csv", "experts.csv: it has no label for any item"),
        (LABELS, "p,cod", "out.csv", "experts.csv: expected a header with item and label"),
        (LABELS, "item,label\np,cod", "experts.csv", "experts.csv: --out would overwrite"),
        ("item,worker,x,y\np,a,1,1", "item,label\np,cod", "out.csv", "is for answers that are labels"),
    ],
)
def test_bad_experts_labels_are_refused(tmp_path, answers, experts, out, message):
    (tmp_path / "experts.csv").write_text(experts)
    with pytest.raises(CommandError, match=message):
        aggregate(tmp_path, answers, "--experts", str(tmp_path / "experts.csv"), out=out)


@pytest.mark.parametrize(("other", "warned"), [("Ana", True), ("ana.", True), ("anna", False)])
def test_workers_with_nearly_one_name_are_pointed_out(tmp_path, other, warned):
    (answers := tmp_path / "in.csv").write_text(f"item,worker,label\np,ana,cod\nq,{other},cod")
    call_command("aggregate", answers, "--out", tmp_path / "out.csv", stderr=(said := StringIO()))
    assert ("kept apart" in said.getvalue()) == warned
