import csv
import io
import pickle
import zipfile

import cv2
import numpy as np
import pytest
from django.core.management import CommandError, call_command
from scipy.io import savemat

from annotator.core.errors import InputError
from annotator.core.formats.calibrations import CalibrationFile, parse_unit, read_calibration, write_npz
from annotator.core.stereo.measuring import measure_length
from annotator.lengths.management.commands.triangulate import CLICKS
from tests.core.stereo.scenes import make_rig

RIG, PLAIN_RIG = make_rig(), make_rig(distortion=[0] * 5)
FISH = np.array([[-100, 50, 1400], [200, 50, 1800.0]])  # 500 mm long
ARRAYS = dict(np.load(io.BytesIO(write_npz(RIG))))


def npz(**changed):
    np.savez_compressed(
        content := io.BytesIO(), **{k: v for k, v in (ARRAYS | changed).items() if v is not None}
    )
    return content.getvalue()


def mat(inside=None, packed=True, **changed):
    values = {"om": cv2.Rodrigues(RIG.right.rotation)[0], "T": RIG.right.translation}
    for side in ("left", "right"):
        values |= {f"fc_{side}": [640, 640], f"cc_{side}": [320, 240], f"kc_{side}": RIG.left.distortion}
    savemat(content := io.BytesIO(), {inside: values} if inside else values | changed, do_compression=packed)
    return content.getvalue()


def opencv_yaml(**names):
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, ours in names.items():
        storage.write(name, ARRAYS[ours])
    return storage.releaseAndGetString().encode()


def stereomorph(unit="cm"):
    """In centimetres, in a mirrored space whose origin is a metre ahead."""
    to_ours = np.array([[10, 0, 0, 0], [0, -10, 0, 0], [0, 0, 10, 1000], [0, 0, 0, 1]])
    matrices = [camera.projection @ to_ours for camera in (PLAIN_RIG.left, PLAIN_RIG.right)]
    rows = "\n".join(
        f"\t{a}\t{b}" for a, b in zip(*(m.ravel()[:11] / m[2, 3] for m in matrices), strict=True)
    )
    return f"<calibration>\n<sq.size >2 {unit}</sq.size>\n<cal.coeff nrow=11 >\n\tL\tR\n{rows}\n</cal.coeff>"


INTRINSICS = opencv_yaml(M1="cameraMatrixL", D1="distCoeffsL", M2="cameraMatrixR", D2="distCoeffsR")
EXTRINSICS = opencv_yaml(R="R", T="T")


def read(*contents, unit=None):
    return read_calibration(
        [CalibrationFile("rig", each) for each in contents], unit and parse_unit(unit)
    ).rig


@pytest.mark.parametrize(
    ("contents", "unit", "true"),
    [
        ([npz()], None, RIG),
        ([npz(T=ARRAYS["T"] / 1000)], "m", RIG),
        ([npz(T=ARRAYS["T"] / 25)], "2,5 cm", RIG),
        ([mat()], None, RIG),
        ([mat("Cal", packed=False)], None, RIG),
        ([EXTRINSICS, INTRINSICS], None, RIG),
        ([stereomorph().encode()], None, PLAIN_RIG),
        ([stereomorph().replace("\n", "\r\n").encode("utf-16")], None, PLAIN_RIG),
    ],
    ids=["npz", "metres", "squares", "mat", "Cal", "yaml", "StereoMorph", "from Notepad"],
)
def test_each_format_measures_a_known_fish(contents, unit, true):
    measured = measure_length(read(*contents, unit=unit), true.left.project(FISH), true.right.project(FISH))
    assert measured[:3] == pytest.approx((500, np.linalg.norm([50, 50, 1600]), 0), abs=1e-4)


def test_a_small_rig_is_read_once_its_unit_is_known():
    small = np.array([-70.0, 0, 0])
    assert read(npz(T=small)).baseline == pytest.approx(70)
    for unit, baseline in (("mm", 70), ("cm", 700)):
        assert read(npz(T=small, unit_mm=None), unit=unit).baseline == pytest.approx(baseline)


def huge_header():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**14,)}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive, archive.open("R.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)
    return content.getvalue()


REFUSED = {
    "is empty": b"",
    "cannot be millimetres": npz(T=ARRAYS["T"] / 1000, unit_mm=None),
    "70 apart, and the file does not say in what": npz(T=np.array([-70.0, 0, 0]), unit_mm=None),
    "is pickled": npz(R=np.array([{}])),
    "Python pickle": pickle.dumps(ARRAYS),
    "too large": npz(R=np.zeros(10**6)),
    "unpacks to far more": mat(T=np.zeros(3 * 10**6)),
    "damaged": npz()[:900],
    "is damaged": huge_header(),
    "cut short": mat()[:200],
    "has no T": npz(T=None),
    "T should be 3 numbers": npz(T=np.array([np.nan, 0, 0])),
    "no rotation": npz(R=np.ones((3, 3))),
    "no camera matrix": npz(cameraMatrixL=ARRAYS["cameraMatrixL"].T),
    "give both together": INTRINSICS,
    "YAML is damaged": INTRINSICS + b"a: &a [1]\nb: [*a, *a]\n",
    "SeaGIS": b"Camera parameters\nX PP Offset\t0.01\tmm\nFocal length\t3.4\tmm\n",
    "format 7.3": b"MATLAB 7.3 MAT-file",
    "no calibration that can be read": b"a,b\n1,2\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_trusted_is_refused_by_name_with_the_cause(cause):
    with pytest.raises(InputError, match=f"^rig: .*{cause}"):
        read(REFUSED[cause])


@pytest.mark.parametrize(
    "content",
    [npz(), mat(), mat("Cal", packed=False), INTRINSICS + EXTRINSICS[14:], stereomorph().encode()],
    ids=range(5),
)
def test_a_damaged_file_never_crashes_the_reader(content):
    random, refused = np.random.default_rng(0), 0
    for place in random.integers(len(content), size=100):
        try:
            read(content[:place] + random.bytes(1) + content[place + 1 :])
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("names", "baseline"),
    [("viame.npz", 209.79), ("opencv_example.npz", 207.8), ("matlab*.mat", 209.39), ("*.yml", 92.05)],
)
def test_real_files_are_read(samples, names, baseline):
    contents = [path.read_bytes() for path in (samples / "stereo/calibrations").glob(names)]
    assert read(*contents, unit="mm" if baseline < 200 else None).baseline == pytest.approx(
        baseline, abs=0.01
    )


def triangulate(folder, calibration, table, *options):
    call_command("triangulate", calibration, table, "--out", folder / "out.csv", *options)
    return list(csv.DictReader((folder / "out.csv").read_text().splitlines()))


def write_clicks(folder, *rows):
    (folder / "rig.npz").write_bytes(npz())
    lines = [["fish", *CLICKS, "length_mm"], *(["a", *row, 1] for row in rows)]
    (folder / "in.csv").write_text("\n".join(";".join(map(str, line)).replace(".", ",") for line in lines))
    return folder / "rig.npz", folder / "in.csv"


TRUE_CLICKS = np.ravel([RIG.left.project(FISH), RIG.right.project(FISH)])
BEHIND = [100, 240, 120, 240, 500, 240, 520, 240]


def test_triangulate_gives_stereomorphs_lengths(samples, tmp_path):
    rows = triangulate(tmp_path, samples / "stereo/baja/H7_cal.txt", samples / "stereo/baja/lengths.csv")
    errors = [abs(float(row["length_mm"]) - float(row["stereomorph_mm"])) for row in rows]
    assert len(errors) == 37 and max(errors) < 0.01 and rows[0]["frame"] == "008354"


def test_triangulate_replaces_old_figures_and_says_which_rows_it_left(tmp_path, capsys):
    rows = triangulate(tmp_path, *write_clicks(tmp_path, TRUE_CLICKS, ["NA"] * 8, BEHIND))
    assert [row["length_mm"] for row in rows] == ["500", "", ""]
    said = capsys.readouterr().err
    assert "a click is missing: line 3" in said and "in front of the cameras: line 4" in said


def test_triangulate_takes_the_size_of_the_clicked_frames_and_either_of_opencvs_files(tmp_path):
    calibration, table = write_clicks(tmp_path, 3 * TRUE_CLICKS)
    with pytest.raises(CommandError, match=r"in.csv, line 2: .*--size"):
        triangulate(tmp_path, calibration, table)
    assert triangulate(tmp_path, calibration, table, "--size", "1920x1440")[0]["length_mm"] == "500"
    (tmp_path / "intrinsics.yml").write_bytes(INTRINSICS)
    (tmp_path / "extrinsics.yml").write_bytes(EXTRINSICS)
    table = write_clicks(tmp_path, TRUE_CLICKS)[1]
    assert triangulate(tmp_path, tmp_path / "intrinsics.yml", table)[0]["length_mm"] == "500"


def test_triangulate_writes_nothing_when_left_and_right_are_swapped(tmp_path):
    with pytest.raises(CommandError, match="swapped"):
        triangulate(tmp_path, *write_clicks(tmp_path, BEHIND))
    assert not (tmp_path / "out.csv").exists()
