import av

from tests.exchange.files import exported, imported, xml_boxes
from tests.factories import make_video

CORRECTED = {
    "chaetodon lununatus": "chaetodon lunulatus",
    "hemigumnus malapterus": "hemigymnus melapterus",
    "plectrogly-phidodon dickii": "plectroglyphidodon dickii",
}


def boxes(path):
    return sorted((*box[:5], CORRECTED.get(box[5].lower(), box[5].lower())) for box in xml_boxes(path))


def test_every_lifeclef_box_comes_back_but_the_two_past_their_clips_end(samples, project, tmp_path):
    lengths = {}
    for path in samples.glob("lifeclef/*/videos/*"):
        with av.open(path) as container:
            lengths[path.stem] = sum(packet.size > 0 for packet in container.demux(video=0))
        make_video(project, path.stem, frame_count=lengths[path.stem])
    report = imported(samples / "lifeclef")
    exported(tmp_path, "lifeclef", "--source", "ana")

    originals = list(samples.glob("lifeclef/*/truth/*.xml"))
    assert len(originals) == 52
    for path in originals:
        assert boxes(tmp_path / path.name) == [box for box in boxes(path) if box[0] < lengths[path.stem]]
    assert "Imported 15,052 objects" in report
    assert "were skipped (2 objects, first at frame 1000)" in report
    assert report.count("added to the species list") == 4
