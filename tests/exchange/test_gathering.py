import pytest

from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.exchange.reader import find_sources, read_files, sources_from_uploads
from tests.surveys.bay import write_bay

WAYS = {
    "folder": lambda paths: find_sources([paths[0].parent]),
    "files": find_sources,
    "upload": lambda paths: sources_from_uploads([SourceFile(path.name, path) for path in paths]),
}


@pytest.mark.parametrize("gather", WAYS.values(), ids=WAYS)
def test_annotations_named_like_a_companion_are_imported(tmp_path, gather):
    wet = tmp_path / "wet_period.csv"
    wet.write_text("1,wet.mp4,0,10,10,50,40,1,-1,Dascyllus reticulatus,1\n")
    files = read_files(gather([*write_bay(tmp_path), wet]))
    assert sorted(file.source.stem for file in files) == ["Bay_Points", "wet_period"]


@pytest.mark.parametrize("gather", WAYS.values(), ids=WAYS)
def test_a_period_file_with_no_header_is_named(tmp_path, gather):
    paths = write_bay(tmp_path)
    paths[1].write_text("Start\tEnd\n")
    with pytest.raises(InputError, match="Bay_Period"):
        read_files(gather(paths))
