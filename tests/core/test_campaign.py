from random import Random

import pytest

from annotator.core.campaign import propose_places


def outline(paths, **options):
    """Each file as deployment/camera/name, with a star on counted ones, in the order of adding."""
    places = propose_places([f"trip/{path}.MP4" for path in paths], **options).values()
    return [f"{each.deployment}/{each.camera}/{each.name}{'*' * each.counted}" for each in places]


PAIR = ["D/Left/a*", "D/Right/a"]
ALIKE_BOTH_WAYS = [
    ([], []),
    (["D/Left/a", "D/Right/a"], PAIR),
    (["D/L/a", "D/r/a"], PAIR),
    (["D/L21/a", "D/R22/a"], PAIR),
    (["D/Left camera/a", "D/cam_right/a"], PAIR),
    (["D/Port/a", "D/Starboard/a"], PAIR),
    (["D/LEFT/DCIM/100GOPRO/a", "D/RIGHT/PRIVATE/AVCHD/BDMV/STREAM/a"], PAIR),
    (["D_L/a", "D_R/a"], PAIR),
    (["D/D_Left/a", "D/D_Right/a"], PAIR),
    (["Left/D/a", "Right/D/a"], PAIR),
    (["North/D/Left/a", "North/D/Right/a"], PAIR),
    (["Left/a", "Right/a"], ["trip/Left/a*", "trip/Right/a"]),
    (["D/Right/a"], ["D/Right/a*"]),
    (["D/L/a", "D/R/a", "D/Rear/a"], [*PAIR, "D/Rear/a"]),
    (["D/Left/a", "D/Right/a", "D/slate"], [*PAIR, "D/Other/slate"]),
    (["D/cam10/a", "D/cam2/a"], ["D/cam2/a*", "D/cam10/a"]),
    (["D/L_GX010001", "D/R_GX010007"], ["D/Left/L_GX010001*", "D/Right/R_GX010007"]),
    (["D1_L", "D1_R", "D2_L"], ["D1/Left/D1_L*", "D2/Left/D2_L*", "D1/Right/D1_R"]),
    (["GX010001_L", "GX010007_R"], ["trip/Left/GX010001_L*", "trip/Right/GX010007_R"]),
    (["D/reef_R", "D/wall"], ["D//reef_R*", "D//wall*"]),
    (["A/a", "L/a", "R/a", "S/a", "T/a"], ["A//a*", "L//a*", "R//a*", "S//a*", "T//a*"]),
    (["L1/a", "L2/a", "R1/a", "R2/a"], ["L1//a*", "L2//a*", "R1//a*", "R2//a*"]),
    (["Back/a", "Front/a"], ["Back//a*", "Front//a*"]),
    (["Port/a", "Wall/a"], ["Port//a*", "Wall//a*"]),
    (["D/DCIM/100GOPRO/GX010001", "D/DCIM/101GOPRO/GX010002"], ["D//GX010001*", "D//GX010002*"]),
    (["D/Card 1/0", "D/Card 1/1", "D/Card 2/0"], ["D//Card 1 0*", "D//Card 1 1*", "D//Card 2 0*"]),
    (["N/D/Left/a", "S/D/Left/a"], ["N D/Left/a*", "S D/Left/a*"]),
    (["GX010042", "GX020042", "GX010043"], ["trip//GX010042*", "trip//GX020042*", "trip//GX010043*"]),
    (
        ["D10/L/a", "D10/R/a", "D2/L/a", "D2/R/a"],
        ["D2/Left/a*", "D10/Left/a*", "D2/Right/a", "D10/Right/a"],
    ),
]


@pytest.mark.parametrize("by_top_folder", [False, True])
@pytest.mark.parametrize(("paths", "expected"), ALIKE_BOTH_WAYS)
def test_folders_and_names_show_deployments_and_cameras(paths, expected, by_top_folder):
    for seed in range(4):
        assert outline(Random(seed).sample(paths, len(paths)), by_top_folder=by_top_folder) == expected


@pytest.mark.parametrize(
    ("paths", "innermost", "by_top_folder"),
    [
        (["N/D1/a", "N/D2/b"], ["D1//a*", "D2//b*"], ["N//a*", "N//b*"]),
        (["D/A/a", "D/B/a"], ["A//a*", "B//a*"], ["D/A/a*", "D/B/a"]),
        (["cam1/a", "cam2/a"], ["trip/cam1/a*", "trip/cam2/a"], ["cam1//a*", "cam2//a*"]),
        (["reef", "wall"], ["//reef*", "//wall*"], ["trip//reef*", "trip//wall*"]),
        (["test/0a#201108200950"], ["//0a#201108200950*"], ["test//0a#201108200950*"]),
        (["D1_GX010001"], ["D1//D1_GX010001*"], ["D1//D1_GX010001*"]),
    ],
)
def test_where_the_top_folders_are_to_be_the_deployments(paths, innermost, by_top_folder):
    assert (outline(paths), outline(paths, by_top_folder=True)) == (innermost, by_top_folder)


def test_a_given_deployment_takes_every_file_and_keeps_the_cameras_apart():
    assert outline(["x/Left/a", "x/Right/a"], deployment="D") == PAIR


def test_any_paths_get_one_place_each_and_every_deployment_one_counted_camera():
    words, random = ["Left", "R", "DCIM", "D1", "D1_L", "cam2", "", " ", "..", "GX010001", "é#"], Random(1)
    for trial in range(300):
        paths = {"/".join(random.choices(words, k=random.randint(1, 4))) + ".mp4" for _ in range(6)}
        places = propose_places(paths, by_top_folder=trial % 2)
        assert set(places) == paths
        counted = {(each.deployment, each.camera) for each in places.values() if each.counted}
        assert sorted(name for name, _ in counted) == sorted({each.deployment for each in places.values()})
