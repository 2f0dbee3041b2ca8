"""Other tools' real files, through the commands, with no project and no videos to start from."""

import json
from collections import Counter

import pytest
from pycocotools.coco import COCO

from tests.exchange.files import exported, imported, run

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")]


def through(path, out):
    """The best ground truth's export, and its objects with a `frame` and a `label`."""
    imported(path, "--no-proposals")
    run("consolidate")
    exported(out, "coco", "--images")
    data = COCO(out / "annotations.json")
    return data, [
        {
            **fish,
            "frame": data.imgs[fish["image_id"]]["frame_index"],
            "label": data.cats[fish["category_id"]]["name"],
        }
        for fish in data.anns.values()
    ]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("cvat/step3", [(10, "II", [3, 4, 7, 1], 0)]),
        ("coco/annotations/instances_train.json", [(0, "b", [2, 2, 3, 1], 0)]),
        ("mot/datumaro_seq", [(0, "label_2", [-1, 3, 4, 8], 0)]),
        ("dive", [(0, "motion_signature", [670, 183, 298, 250], 0)]),
        ("yolo/detection", [(0, "label_2", [0, 2, 4, 2], 0), (0, "label_4", [3, 3, 2, 3], 0)]),
        ("yolo/segmentation", [(0, "label_2", [1.5, 1, 4.5, 4], 3), (0, "label_4", [3, 1.5, 3, 6], 5)]),
    ],
)
def test_small_files_give_exactly_their_objects(samples, tmp_path, path, expected):
    _, found = through(samples / "formats" / path, tmp_path)
    assert [
        (fish["frame"], fish["label"], fish["bbox"], sum(map(len, fish["segmentation"])) // 2)
        for fish in found
    ] == expected


@pytest.mark.parametrize(
    ("path", "count", "polygons", "also"),
    [
        ("cvat/doc_polygon_gaps", 3, 3, {"frames": [0, 6, 13]}),
        ("coco/luderick_seagrass_tallebudgera.json", 1066, 1066, {"images": 764, "species": 2}),
        ("mot/TUD-Campus/gt.txt", 359, 0, {"tracks": 8}),
        ("mot/TUD-Campus/test.txt", 222, 0, {"tracks": 13}),
        ("viame/example_detections.csv", 992, 0, {"sizes": [390, 602]}),
        ("viame/fish_no_fish.csv", 21, 21, {}),
    ],
)
def test_larger_files_give_their_counts(samples, tmp_path, path, count, polygons, also):
    data, found = through(samples / "formats" / path, tmp_path)
    labels = Counter(fish["label"] for fish in found)
    facts = {
        "frames": [fish["frame"] for fish in found],
        "images": len(data.imgs),
        "species": len(labels),
        "sizes": sorted(labels.values()),
        "tracks": len({fish["track_id"] for fish in found}),
    }
    assert (len(found), sum(bool(fish["segmentation"]) for fish in found)) == (count, polygons)
    assert {key: facts[key] for key in also} == also


def test_a_crowds_mask_comes_out_as_it_went_in(samples, tmp_path):
    data, found = through(samples / "formats/coco/annotations/instances_val.json", tmp_path)
    polygon, crowd = sorted(found, key=lambda fish: fish["iscrowd"])
    assert (polygon["area"], crowd["iscrowd"], data.annToMask(crowd).sum()) == (2, 1, 20)
    assert crowd["segmentation"] == {"size": [10, 5], "counts": [0, 20, 30]}


@pytest.mark.parametrize("case", range(7))
def test_dives_own_viame_cases_give_its_tracks(samples, tmp_path, case):
    rows, expected, *_ = json.loads((samples / "formats/viame/dive_viame.spec.json").read_text())[case]
    (tmp_path / "reef.csv").write_text("\n".join(rows))
    imported(tmp_path / "reef.csv", "--no-proposals")
    exported(tmp_path, "dive", "--source", "ana")

    def upright(left, top, right, bottom):  # DIVE keeps a box that is upside down, and we put it right
        return sorted([left, right]), sorted([top, bottom])

    def outline(tracks):
        return sorted(
            (
                max(track["confidencePairs"], key=lambda pair: pair[1])[0],
                [(f["frame"], upright(*f["bounds"])) for f in track["features"]],
            )
            for track in tracks.values()
        )

    assert outline(json.loads((tmp_path / "reef.json").read_text())["tracks"]) == outline(expected)
