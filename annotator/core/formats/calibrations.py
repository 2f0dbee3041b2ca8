"""Reads the stereo calibrations that other programs write. Nothing in a file is ever run or unpickled."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from tokenize import TokenError
from typing import IO, Any, NamedTuple, Self

import cv2
import numpy as np
import yaml

from annotator.core.errors import InputError, prefix_errors
from annotator.core.formats.matfile import read_mat
from annotator.core.reframing import Size
from annotator.core.stereo.rig import Floats, Rig, StereoCamera
from annotator.core.text import open_text
from annotator.core.zips import DAMAGED_ZIP_ERRORS, has_password, has_unsafe_compression, open_bounded_zip

MAX_CALIBRATION_BYTES = 20 * 1024**2  # as sent, and once unpacked
MAX_TEXT_BYTES = 256 * 1024
MAX_ARRAYS = 200
MAX_FILES = 2
UNITS_MM = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
# A baseline outside these is not in millimetres. Rigs for fish span 60 mm to 1.5 m.
MIN_BASELINE_MM, MAX_BASELINE_MM = 20.0, 10_000.0
MAX_BASELINE_CM = 200  # a baseline under this, in no stated unit, could as well be in centimetres
KNOWN_FORMATS = "Shoalmark reads .npz, the Caltech toolbox's .mat, OpenCV's YAML and StereoMorph's text."

_Values = Mapping[str, Any]
_OPENCV_NAMES = {  # what each part is called in OpenCV's sample, and by VIAME and NOAA
    "M1": "cameraMatrixL",
    "D1": "distCoeffsL",
    "M2": "cameraMatrixR",
    "D2": "distCoeffsR",
    "R": "R",
    "T": "T",
}
_DISTORTION_TERMS = (4, 5, 8, 12, 14)


class CalibrationFile(NamedTuple):
    name: str
    content: bytes

    @classmethod
    def read(cls, name: str, stream: IO[bytes]) -> Self:
        """Takes only as much as shows that a file is too large, and closes it."""
        with stream:
            return cls(name, stream.read(MAX_CALIBRATION_BYTES + 1))


class CalibrationReading(NamedTuple):
    rig: Rig
    format: str
    error_px: float | None = None
    unit_mm: float | None = None  # where the file names its unit


def read_calibration(files: Sequence[CalibrationFile], unit_mm: float | None = None) -> CalibrationReading:
    """A rig in millimetres, from one file or from OpenCV's two. `unit_mm` is how long its unit is."""
    if not 0 < len(files) <= MAX_FILES:
        raise InputError("A calibration is one file, or OpenCV's two. Add each rig's by itself.")
    parsed = []
    for file in files:
        with prefix_errors(file.name):
            parsed.append(_parse(file))
    with prefix_errors(" and ".join(file.name for file in files)):
        formats = [name for name, _ in parsed]
        if len(files) > 1 and set(formats) != {"OpenCV YAML"}:
            raise InputError("each of these is a whole calibration. Add them one at a time.")
        values = {key: value for _, own in parsed for key, value in own.items()}
        build = {"StereoMorph": _from_stereomorph, "Caltech toolbox": _from_caltech}.get(formats[0])
        reading = build(values) if build else CalibrationReading(_from_opencv(values), formats[0])
        if "unit_mm" in values and not build:
            reading = reading._replace(unit_mm=float(_numbers(values, "unit_mm", 1)[0]))
        return reading._replace(rig=_in_millimetres(reading.rig, unit_mm or reading.unit_mm))


def parse_unit(text: str) -> float:
    """Millimetres from the name of a unit, or from a square's side such as `25` or `2.5 cm`."""
    found = re.fullmatch(r"\s*(\d+(?:[.,]\d*)?|\.\d+)?\s*([a-z]*)\s*", text.lower())
    if found and any(found.groups()) and (unit := UNITS_MM.get(found[2] or "mm")):
        millimetres = unit * float((found[1] or "1").replace(",", "."))
        if 0 < millimetres < math.inf:
            return millimetres
    raise InputError(f"'{text[:40]}' is no unit. Write mm, cm, m or in, or a square's side, such as 25 mm.")


def parse_size(text: str) -> Size:
    if found := re.fullmatch(r"\s*([1-9][0-9]{1,4})\s*[x×*, ]\s*([1-9][0-9]{1,4})\s*", text.lower()):
        return int(found[1]), int(found[2])
    raise InputError(f"'{text[:40]}' is no frame size. Write it as 1920x1080.")


def write_npz(rig: Rig) -> bytes:
    """As VIAME reads it, in millimetres. `unit_mm` is our own, and says so."""
    arrays: dict[str, Any] = {"R": rig.right.rotation, "T": rig.right.translation.reshape(3, 1)}
    for side, camera in (("L", rig.left), ("R", rig.right)):
        arrays |= {f"cameraMatrix{side}": camera.matrix, f"distCoeffs{side}": camera.distortion[None]}
        arrays |= {f"imageSize{side}": np.array(camera.size)} if camera.size else {}
    np.savez(content := io.BytesIO(), **arrays, unit_mm=np.ones(1))
    return content.getvalue()


def _in_millimetres(rig: Rig, unit_mm: float | None) -> Rig:
    scaled = rig.scaled(unit_mm or 1)
    if not MIN_BASELINE_MM <= scaled.baseline <= MAX_BASELINE_MM:
        if unit_mm:
            raise InputError(f"in that unit the cameras are {scaled.baseline:,.6g} mm apart. Check the unit.")
        raise InputError(
            f"the cameras are {rig.baseline:.4g} apart, which cannot be millimetres. "
            "Give the unit: m, cm, in, or the side of the chessboard's squares, such as 25 mm."
        )
    if not unit_mm and round(rig.baseline) < MAX_BASELINE_CM:
        raise InputError(
            f"the cameras are {rig.baseline:.4g} apart, and the file does not say in what. "
            "Give the unit: mm, cm, in, or the side of the chessboard's squares, such as 25 mm."
        )
    return scaled


def _parse(file: CalibrationFile) -> tuple[str, _Values]:
    """The format, told by the content, and the named values."""
    content, suffix = file.content, PurePosixPath(file.name).suffix.lower()
    if not content:
        raise InputError("the file is empty.")
    if len(content) > MAX_CALIBRATION_BYTES:
        raise InputError(f"it is over {MAX_CALIBRATION_BYTES // 1024**2} MB, which no calibration is.")
    if content.startswith(b"PK"):
        return "NumPy .npz", _parse_npz(content)
    if content.startswith(b"MATLAB"):
        return "Caltech toolbox", _parse_mat(content)
    if content.startswith(b"\x80") or suffix in (".pkl", ".pickle"):
        raise InputError("this is a Python pickle, which could run code. Save it with numpy.savez.")
    text = ""
    if suffix not in (".cam", ".camcal") and b"\0\0\0" not in content[:MAX_TEXT_BYTES]:
        text = open_text(content[:MAX_TEXT_BYTES]).read()
    if suffix in (".cam", ".camcal") or ("PP Offset" in text and "Focal length" in text):
        raise InputError(
            "this is a SeaGIS CAL calibration, which Shoalmark does not read: it has no known lengths to "
            "check its reading against. Import EventMeasure's lengths, or calibrate from a chessboard."
        )
    if "<cal.coeff" in text:
        return "StereoMorph", dict(re.findall(r"<([\w.]+)[^<>]*>([^<]*)</\1>", text))
    if "!!opencv-matrix" in text and len(content) <= MAX_TEXT_BYTES:
        return "OpenCV YAML", _parse_yaml(text)
    if "<calibration" in text:
        raise InputError("this StereoMorph calibration was not finished: it has no cal.coeff.")
    raise InputError(f"this is no calibration that can be read. {KNOWN_FORMATS}")


def _parse_npz(content: bytes) -> _Values:
    wanted = {*_OPENCV_NAMES, *_OPENCV_NAMES.values(), "imageSizeL", "imageSizeR", "unit_mm"}
    values = {}
    try:
        too_many = InputError(f"this zip holds too many files to be a calibration. {KNOWN_FORMATS}")
        with open_bounded_zip(io.BytesIO(content), MAX_ARRAYS, too_many) as archive:
            for member in archive.filelist:
                if (name := member.filename.removesuffix(".npy")) in wanted:
                    values[name] = _read_array(archive, member)
    except InputError:
        raise
    except (
        *DAMAGED_ZIP_ERRORS,
        ValueError,
        SyntaxError,
        TypeError,
        MemoryError,
        OverflowError,
        TokenError,
    ) as error:
        raise InputError("the file is damaged, or was cut short.") from error
    return values


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    if has_password(member) or has_unsafe_compression(member) or member.file_size > MAX_TEXT_BYTES:
        raise InputError(f"{member.filename} is locked, or is too large to be part of a calibration.")
    with archive.open(member) as stream:
        data = stream.read(MAX_TEXT_BYTES)
    if b"'|O'" in data[:200]:
        raise InputError(f"{member.filename} is pickled, which could run code. Save it as plain numbers.")
    with warnings.catch_warnings(action="ignore"):  # of files that Python 2 wrote
        return np.load(io.BytesIO(data), allow_pickle=False)


def _parse_mat(content: bytes) -> _Values:
    if content.startswith(b"MATLAB 7.3"):
        raise InputError("this is MATLAB's format 7.3. Save it again with: save(name, '-v7')")
    values = read_mat(content, MAX_CALIBRATION_BYTES)
    if not {"om", "Cal"} & set(values):
        raise InputError(
            "this is not the Caltech toolbox's Calib_Results_stereo.mat. MATLAB's own stereoParameters "
            "are not read: export them with stereoParametersToOpenCV."
        )
    return values["Cal"] if isinstance(values.get("Cal"), dict) else values


class _OpenCVSafeLoader(yaml.SafeLoader):
    """An alias can make a small file unpack to a huge one, and OpenCV writes none."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError
        return super().compose_node(parent, index)


_OpenCVSafeLoader.add_multi_constructor(
    "tag:yaml.org,2002:opencv-", lambda loader, _, node: loader.construct_mapping(node, deep=True).get("data")
)


def _parse_yaml(text: str) -> _Values:
    try:
        # OpenCV's first line is not valid YAML.
        values = yaml.load(re.sub(r"\A\s*%YAML.*", "", text), _OpenCVSafeLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        values = None
    if not isinstance(values, dict):
        raise InputError("this YAML is damaged, or was cut short.")
    return values


def _numbers(values: _Values, name: str, *counts: int) -> Floats:
    if name not in values:
        raise InputError(f"{name} is missing.")
    try:
        with warnings.catch_warnings(action="error"):
            numbers = np.array(values[name], float).ravel()
    except (ValueError, TypeError, OverflowError, Warning):
        numbers = np.empty(0)
    if len(numbers) not in counts or not (np.abs(numbers) < 1e9).all():
        raise InputError(f"{name} should be {' or '.join(map(str, counts))} numbers.")
    return numbers


def _size(values: _Values, *names: str) -> Size | None:
    """From one value of two numbers, or from a width and a height."""
    if not all(name in values for name in names):
        return None
    width, height = np.concatenate([_numbers(values, name, 2 // len(names)) for name in names])
    return (round(width), round(height)) if min(width, height) >= 1 else None


def _lens_matrix(numbers: Floats, name: str) -> Floats:
    matrix = numbers.reshape(3, 3)
    if min(matrix[0, 0], matrix[1, 1]) < 1 or not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]):
        raise InputError(f"{name} is no camera matrix: it should read fx 0 cx, 0 fy cy, 0 0 1.")
    return matrix


def _from_opencv(values: _Values) -> Rig:
    names = [theirs if theirs in values else ours for ours, theirs in _OPENCV_NAMES.items()]
    if missing := [name for name in names if name not in values]:
        listed = ", ".join(n if _OPENCV_NAMES[n] == n else f"{n} (or {_OPENCV_NAMES[n]})" for n in missing)
        raise InputError(f"it has no {listed}. If the calibration is in two files, give both together.")
    left, right = (
        (_lens_matrix(_numbers(values, matrix, 9), matrix), _numbers(values, lens, *_DISTORTION_TERMS))
        for matrix, lens in (names[0:2], names[2:4])
    )
    turn = _numbers(values, "R", 3, 9)
    rotation = np.asarray(cv2.Rodrigues(turn)[0], float) if len(turn) == 3 else turn.reshape(3, 3)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) or np.linalg.det(rotation) < 0:
        raise InputError("R is no rotation.")
    size = _size(values, "image_width", "image_height")
    return Rig(
        StereoCamera(*left, size=_size(values, "imageSizeL") or size),
        StereoCamera(*right, rotation, _numbers(values, "T", 3), _size(values, "imageSizeR") or size),
    )


def _from_caltech(values: _Values) -> CalibrationReading:
    def camera(side: str, *pose: Floats) -> StereoCamera:
        (fx, fy), (cx, cy) = _numbers(values, f"fc_{side}", 2), _numbers(values, f"cc_{side}", 2)
        [skew] = _numbers({f"alpha_c_{side}": 0, **values}, f"alpha_c_{side}", 1)
        matrix = _lens_matrix(np.array([fx, skew * fx, cx, 0, fy, cy, 0, 0, 1]), f"fc_{side}")
        size = _size(values, f"image_size_{side}") or _size(values, "nx", "ny")
        return StereoCamera(matrix, _numbers(values, f"kc_{side}", 4, 5), pose[0], pose[1], size)

    rotation = np.asarray(cv2.Rodrigues(_numbers(values, "om", 3))[0], float)
    rig = Rig(camera("left", np.eye(3), np.zeros(3)), camera("right", rotation, _numbers(values, "T", 3)))
    return CalibrationReading(rig, "Caltech toolbox")


def _from_stereomorph(tags: _Values) -> CalibrationReading:
    rows = {
        name: [line.split("\t") for line in map(str.strip, text.splitlines()) if line]
        for name, text in tags.items()
    }
    table = " ".join(" ".join(row) for row in rows.get("cal.coeff", [])[-11:]).split()
    if len(table) > 22 and len(table) % 11 == 0:
        raise InputError(f"it calibrates {len(table) // 11} cameras, and a rig has two.")
    coefficients = _numbers({"cal.coeff": table}, "cal.coeff", 22).reshape(11, 2).T
    sides = [row[-2:] for row in rows.get("img.size", [])[-2:]]
    sizes = [_size({"img.size": each}, "img.size") for each in sides] if len(sides) == 2 else [None, None]
    left, right = (_from_dlt(own, size) for own, size in zip(coefficients, sizes, strict=True))
    # Its space is a chessboard's, and may be a mirror image. Ours is the left camera's.
    rotation = right.rotation @ left.rotation.T
    translation = right.translation - rotation @ left.translation
    rig = Rig(
        StereoCamera(left.matrix, size=left.size),
        StereoCamera(
            right.matrix, right.distortion, rotation, translation, right.size, right.weight / left.weight
        ),
    )
    error = None
    if "coefficient.rmse" in tags:
        errors = _numbers({"coefficient.rmse": tags["coefficient.rmse"].split()[-2:]}, "coefficient.rmse", 2)
        error = float(np.sqrt(np.mean(errors**2)))
    unit = re.sub(r"[^a-z]", "", tags.get("sq.size", "").lower())
    return CalibrationReading(rig, "StereoMorph", error, UNITS_MM.get(unit))


def _from_dlt(coefficients: Floats, size: Size | None) -> StereoCamera:
    """The origin is on a chessboard in front of the camera, so the last term, 1, has the right sign."""
    projection = np.append(coefficients, 1).reshape(3, 4)
    if np.linalg.matrix_rank(projection[:, :3]) < 3:
        raise InputError("cal.coeff describes no camera.")
    from scipy.linalg import rq  # it is slow to load, and every import would

    upper, rotation = rq(projection[:, :3])
    signs = np.sign(np.diag(upper))
    upper, rotation = upper * signs, signs[:, None] * rotation
    translation = np.linalg.solve(upper, projection[:, 3])
    return StereoCamera(upper / upper[2, 2], np.zeros(5), rotation, translation, size, float(upper[2, 2]))
