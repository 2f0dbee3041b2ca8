import pytest

from annotator.core.formats.eventmeasure import taxon_label


@pytest.mark.parametrize(
    ("family", "genus", "epithet", "label"),
    [
        ("Labridae", "Coris", "gaimard", "Coris gaimard"),
        ("Molidae", "Mola", "mola", "Mola mola"),
        ("Labridae", "Coris", "Unknown", "Coris"),
        ("Labridae", "", "", "Labridae"),
        ("SUS", "SUS", "sus", "SUS"),
        ("Unknown", "Unknown", "Unknown", "Unknown"),
    ],
)
def test_a_point_is_named_to_the_lowest_rank_that_was_told(family, genus, epithet, label):
    assert taxon_label(family, genus, epithet) == label
