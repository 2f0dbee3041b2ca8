"""A request that works, for each route that takes another row's id in its body."""

from dataclasses import asdict
from types import SimpleNamespace

from annotator.best.review import selectors as review
from annotator.core.behaviour.rules import Rule, RuleKind
from annotator.groundtruth.models import GroundTruth
from annotator.lengths.models import Measurement
from annotator.species.labels import create_label
from annotator.species.models import CleaningScreen, Sheet
from annotator.videos.models import Video
from games.match.models import Query
from tests.access.table import ADMIN, ANNOTATOR, EXPERT, PLAYER
from tests.access.world import arguments_of

KEYFRAME = {"frame": 1, "box": [1, 1, 9, 9], "contour": [1, 1, 9, 1, 9, 9], "certainty": 0.5, "count": 1}
TIMING = {"clicks": 1, "seconds": 1}

PLACE = {"name": "North", "latitude": 1.5, "longitude": 1.5, "depth": 2}
SPECIES = {"name": "Chromis atripes", "synonyms": ["C. a."], "aphia_id": 1, "fishbase_url": ""}
SEARCH = {
    "rule": asdict(Rule(RuleKind.SOLITARY)),
    "sampling": {"number": 1, "seed": 1, "until": "2020-01-01"},
}
TAP = {"number": 0, "index": 0, "x": 0.5, "y": 0.5}
EVENT = {
    "key": "a",
    "start": 0,
    "stop": 5,
    "label": "Bite",
    "fish": [{"frames": [1], "boxes": [[1, 1, 2, 2]]}],
}
MARKING = {"client": "tab", "edits": [{"sequence": 1, "base_revision": 0, "put_events": [EVENT]}]}
PERIOD = {"name": "A", "before": None, "after": {"frame": 1, "start": 0, "end": 60}, "known": 0}
TRIAL = {"points": [[160, 120]], "second_points": [], "scale_mm": None, "contour": None, "propose": False}
LINE = {"ends": [0.5, 0, 0.5, 1], "forward": "Up", "backward": "Down"}
WITHOUT_IDS = [
    ("surveys:api-periods", "post", EXPERT, "", PERIOD),
    ("videos:api-deployments", "post", ADMIN, "", PLACE),
    ("videos:api-proposal", "post", ADMIN, "", {"files": [{"path": "a/D/Left/b.mp4", "size": 1}]}),
    ("site:api-video", "patch", ADMIN, "", {"name": "a", "recorded_at": "2020-01-01T00:00"}),
    ("projects:api-taxa", "post", EXPERT, "", SPECIES),
    ("behaviours:api-matches", "post", EXPERT, "", SEARCH),
    ("best:api-rulings", "post", EXPERT, "", {"verdict": "edit", "keyframes": [KEYFRAME]}),
    ("best:api-gold-stretches", "post", EXPERT, "", {"start": 30, "stop": 40}),
    ("groundtruth:api-edits", "post", ANNOTATOR, "", MARKING),
    ("comments:api-list", "post", ANNOTATOR, "", {"key": "a", "text": "?", "frame": 1, "box": [1, 1, 0, 0]}),
    ("comments:api-replies", "post", ANNOTATOR, "", {"key": "a", "text": "Yes", "action": "resolve"}),
    ("lengths:api-frame", "post", ANNOTATOR, "", TRIAL),
    ("gallery:api-draw", "post", ANNOTATOR, "", {"frame": 1, "box": [0.1, 0.1, 0.2, 0.2]}),
    ("passage:api-line", "put", EXPERT, "", {"line": LINE, "before": LINE}),
    ("flash:api-clicks", "post", PLAYER, "", {"clicks": [TAP]}),
    ("flash:api-tick", "post", PLAYER, "", {"shown": 1}),
    ("bonus:api-follow-answer", "post", PLAYER, "", {"round": 1, "line": [[1, 1]]}),
]


def own_ids(world):
    given, project = world.arguments, world.project
    screen = CleaningScreen.objects.get(pk=given["screen_id"])
    Sheet.objects.get(pk=given["sheet_id"]).crops.add(*screen.crops)
    label = create_label(project, world.users[EXPERT])
    project.crops.update(label=arguments_of(world, "experts:label-pictures")["label_id"])
    project.releases.update(checksum="0")
    disputed = Video.objects.get(pk=given["best:api-rulings", "video_id"])
    scored = given["evaluation:score-ground-truth", "video_id"]
    return SimpleNamespace(
        video=given["best:play", "video_id"],
        deployment=given["deployment_id"],
        taxon=given["taxon_id"],
        crop=screen.crops[1],
        cluster=project.clusters.last().pk,
        label=label.pk,
        card=Query.objects.get(pk=given["match:api-answer", "query_id"]).candidates[0],
        dispute=review.current_disputes(disputed).get().key,
        ground_truth=disputed.ground_truths.get(author=world.users[ANNOTATOR]).pk,
        scored=GroundTruth.objects.filter(video=scored).first().pk,
        release=given["release_id"],
        other_video=Measurement.objects.get(pk=given["measurement_id"]).other_video_id,
    )


def requests(ids):
    """(route, method, rank, the field that holds an id, body)"""

    def edit(**change):
        return {"client": "tab", "edits": [{"sequence": 1, "base_revision": 0, **change}]}

    track = {"key": "a", "taxon": ids.taxon, "attributes": {"sex": "f"}, "put": [KEYFRAME]}
    sample = {"video": ids.video, "start": 0, "stop": 20, "accepted": True}
    rule = asdict(Rule(RuleKind.SOLITARY, min_frames=1))
    dataset = {"label": "Alone", "rule": rule, "sampling": {"seed": 1}, "samples": [sample]}
    ruling = {"dispute": ids.dispute, "start": 0, "stop": 20}
    named = {"answer": None, "exceptions": [{"crop": ids.crop, "names": ["Chromis"]}], **TIMING}
    cleaned = {"new_label": "Blue", **TIMING}
    upload = {"name": "new.mp4", "size": 9, "deployment": ids.deployment}
    answer = ("cleaning:api-answer", "put", ANNOTATOR)
    rulings = ("best:api-rulings", "post", EXPERT)
    edits = ("groundtruth:api-edits", "post", ANNOTATOR)
    screens = ("cleaning:api-screens", "post", ANNOTATOR)
    missed = {"box": [90, 90, 0, 0], "added": True, "taxon": None, "stage": "", "count": 1}
    mark = {"key": "a", "taxon": ids.taxon, "frame": 1, "box": [1, 1, 9, 9]}
    check = {"key": "a", "frame": 25, "taxon": None, "seen": {}}
    checks = ("surveys:api-checks", "post", EXPERT)
    dotted = {"key": "", "lineage": "", "box": [90, 90, 0, 0], "taxon": ids.taxon, "stage": "", "count": 1}
    counted = {"video": ids.video, "frame": 99, "chosen_by": "person", "fish": []}
    guided = ("surveys:api-guided-frame", "put", EXPERT)  # the annotator has a task under way there
    ends = {"points": [[160, 120], [220, 120]], "second_points": [[85, 120], [145, 120]], "scale_mm": None}
    clicks = {**ends, "frame": 5, "other_video": ids.other_video, "other_frame": 15, "taxon": ids.taxon}
    clicks |= {"named": False, "number": 1, "mark": [190, 120, 0, 0], "mark_frame": 4}
    measuring = ("lengths:api-measurement", "put", ANNOTATOR)
    return [
        (*measuring, "taxon", {"revision": 0, "clicks": clicks}),
        (*measuring, "other_video", {"revision": 0, "clicks": clicks}),
        (*guided, "video", counted),
        (*guided, "taxon", {**counted, "fish": [dotted]}),
        (*checks, "taxon", {**check, "taxon": ids.taxon}),
        (*checks, "taxon", {**check, "corrections": [{**missed, "taxon": ids.taxon}]}),
        (*edits, "taxon", edit(tracks=[track], cover=[[0, 5]])),
        ("naming:api-suggestions", "post", ANNOTATOR, "taxon", {"fish": mark, "recent": [mark]}),
        (*edits, "scope_taxa", edit(scope="listed", scope_taxa=[ids.taxon])),
        (*rulings, "taxon", {"verdict": "rename", "taxon": ids.taxon, **ruling}),
        (*rulings, "ground_truth", {"verdict": "edit", "ground_truth": ids.ground_truth, **ruling}),
        (*screens, "crop", {"mode": "neighbours", "crop": ids.crop}),
        (*screens, "cluster", {"mode": "cluster", "cluster": ids.cluster}),
        (*answer, "label", {"label": ids.label, **TIMING}),
        (*answer, "different", {"different": [ids.crop], **cleaned}),
        (*answer, "bad", {"bad": [ids.crop], **cleaned}),
        (*answer, "ignore_from", {"ignore_from": ids.crop, **cleaned}),
        ("gallery:api-deal", "post", ANNOTATOR, "video", {"video": ids.video}),
        (
            "gallery:api-page",
            "put",
            ANNOTATOR,
            "taxon",
            {"verdicts": [{"tile": 1, "is_fish": True, "taxon": ids.taxon}]},
        ),
        (
            "passage:api-log",
            "post",
            ANNOTATOR,
            "taxon",
            {"add": [{"key": "a", "frame": 1, "heading": [1, 0], "taxon": ids.taxon}], "watched": [[0, 5]]},
        ),
        (
            "passage:api-crossings",
            "post",
            EXPERT,
            "taxon",
            {
                "page": 1,
                "by_machine": False,
                "verdicts": [{"key": "a", "rejected": False, "taxon": ids.taxon}],
            },
        ),
        ("experts:api-sheet", "put", EXPERT, "crop", named),
        ("behaviours:api-datasets", "post", EXPERT, "video", dataset),
        ("behaviours:api-dataset", "put", EXPERT, "video", dataset),
        ("assist:api-regions", "put", ADMIN, "also", {"regions": [[0, 0, 1, 0, 1, 1]], "also": [ids.video]}),
        ("exchange:api-exports", "post", ADMIN, "videos", {"format": "coco", "videos": [ids.video]}),
        ("site:api-video", "patch", ADMIN, "deployment", {"deployment": ids.deployment, "frame_rate": 5}),
        ("videos:api-uploads", "post", ADMIN, "deployment", upload),
        ("match:api-answer", "post", PLAYER, "card", {"card": ids.card}),
        (
            "videos:edit",
            "post",
            ADMIN,
            "deployment",
            {"name": "a", "frame_rate": 5, "deployment": ids.deployment},
        ),
        ("experts:merge-label", "post", EXPERT, "into", {"into": ids.label}),
        ("experts:label-pictures", "post", EXPERT, "add", {"add": ids.crop}),
        ("evaluation:score-ground-truth", "post", EXPERT, "ground_truth", {"ground_truth": ids.scored}),
        ("evaluation:index", "post", EXPERT, "release", {"source": "every-track", "release": ids.release}),
        ("releases:freeze", "post", EXPERT, "videos", {"title": "A", "creators": "B", "videos": [ids.video]}),
        ("videos:move-many", "post", ADMIN, "videos", {"videos": [ids.video], "new_name": "Elsewhere"}),
        ("videos:date-many", "post", ADMIN, "videos", {"videos": [ids.video], "day": "2024-06-01"}),
        ("site:delete-videos", "post", ADMIN, "videos", {"videos": [ids.video]}),
        ("work:add", "post", ADMIN, "videos", {"videos": [ids.video]}),
        ("flash:setup", "post", ADMIN, "videos", {"action": "open", "videos": [ids.video]}),
    ]


def send(client, method, url, body):
    options = {"content_type": "application/json"} if url.startswith("/api/") else {}
    return getattr(client, method)(url, body, **options)
