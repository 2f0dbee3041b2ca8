"""A made-up EventMeasure survey at 10 frames a second, whose two drops reuse a file name."""

import csv

POINTS = """OpCode|Filename|Frame|Time|Period|PeriodTime|ImageCol|ImageRow|Family|Genus|Species|Number|Stage
1|L1.MP4|60|0.1|||5|5|Labridae|Coris|gaimard|99|AD
1|L1.MP4|360|0.6|1|0.1|10|20|Labridae|Coris|gaimard|1|AD
1|L1.MP4|480|0.8|1|0.3|10|20|Unknown|Unknown|Unknown|1|AD
1|L2.MP4|120|1.2|1|0.7|10.5|20|Labridae|Coris|gaimard|40|AD
1|L2.MP4|120|1.2|1|0.7|10.5|20|Labridae|Coris|gaimard|1|J
1|L2.MP4|180|1.3|1|0.8|30|20|||||
2|L1.MP4|60|0.1|1|0.1|10|20|Carangidae|Caranx|spp|2|AD
"""
PERIOD = """OpCode|FilenameStart|FrameStart|TimeStart|FilenameEnd|FrameEnd|TimeEnd|HasEnd
1|L1.MP4|300|0.5|L2.MP4|299|1.49833|1
2|L1.MP4|0|0|L1.MP4|599|0.99833|1
3|L9.MP4|0|0|L9.MP4|599|0.99833|1
"""
MOVIES = """OpCode|Camera|MovieSeqIndex|StartTimeOffset|Filename|Frames|Rate
1|0|0|0|L1.MP4|600|10
1|0|0|0|L2.MP4|600|10
1|0|0|0|L3.MP4|600|10
1|1|0|0|R1.MP4|600|10
2|0|0|0|L1.MP4|600|10
3|0|0|0|L9.MP4|600|10
"""


def write_bay(folder):
    """The Points file, and then its companions."""
    folder.mkdir(exist_ok=True)
    files = {"Points": POINTS, "Period": PERIOD, "MovieSeq": MOVIES}
    for kind, text in files.items():
        (folder / f"Bay_{kind}.txt").write_text(text.replace("|", "\t"))
    return [folder / f"Bay_{kind}.txt" for kind in files]


def table(path, *columns):
    with path.open(newline="", encoding="utf-8") as file:
        return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]


def period_form(client, url):
    """What the periods page sends if nothing is edited."""
    forms = client.get(url).context["forms"]
    shown = {field.html_name: field.value() or "" for form in forms for field in form}
    return shown | {f"initial-{name}": value for name, value in shown.items()}
