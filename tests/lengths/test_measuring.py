import pytest
from django.urls import reverse

from annotator.best.services import consolidate_video
from annotator.groundtruth.models import GroundTruth
from annotator.lengths.models import Measurement
from annotator.lengths.selectors import BY_AN_EXPERT, OUT_OF_SYNC, fish_lengths
from annotator.projects.taxa import get_or_create_taxon
from annotator.videos.models import Camera
from tests.best.work import submit
from tests.challenges.hosting import client_of
from tests.core.consensus.scenes import swim
from tests.lengths.tank import BREAM, WRASSE, Tank, clicks


@pytest.fixture
def tank(project):
    return Tank(project)


class Measurer:
    def __init__(self, tank, user, video=None):
        self.tank, self.client, self.video = tank, client_of(user), video or tank.left

    def send(self, method, name, *arguments, **body):
        url = reverse(f"lengths:{name}", args=[self.video.pk, *arguments])
        return getattr(self.client, method)(url, body, content_type="application/json")

    def put(self, key="a", revision=0, length=400.0, y=0.0, **changes):
        left, right = clicks(length, y=y)
        given = {"frame": 5, "points": left, "second_points": right, "scale_mm": None, "number": 1}
        given |= {"other_video": self.tank.right.pk, "other_frame": 15, "taxon": None, "named": False}
        given |= {"mark": None, "mark_frame": None, **changes}
        return self.send("put", "api-measurement", key, revision=revision, clicks=given)

    def remove(self, key, revision):
        return self.send("put", "api-measurement", key, revision=revision, clicks=None)

    def sees(self):
        fish = self.send("get", "api-frame", 5).json()["fish"]
        peaks = self.send("get", "measure").context["props"]["peaks"]
        return len(fish), [each["maxn"] for each in peaks], len(self.send("get", "api-measurements").json())


def lengths(project):
    return [(each.taxon, round(each.length_mm)) for each in fish_lengths(project).kept]


def dot(y, taxon=WRASSE):
    return swim(5, 6, x=190, y=y, dx=0, size=(0, 0), taxon=taxon)


def test_a_repeat_is_harmless_and_a_stale_tab_overwrites_nothing(project, tank, annotator):
    ann = Measurer(tank, annotator)
    assert ann.put().json() == ann.put().json()
    assert ann.put(revision=1, length=420).json() == ann.put(revision=1, length=420).json()
    assert "another tab" in ann.put(revision=1, length=500).json()["detail"]
    assert (ann.remove("a", 1).status_code, lengths(project)) == (400, [(None, 420)])
    assert ann.remove("a", 2).json() == ann.remove("a", 2).json() == []
    assert (ann.put().status_code, lengths(project)) == (400, [])
    assert (ann.put(revision=3, length=420).status_code, lengths(project)) == (200, [(None, 420)])


def test_only_its_author_changes_a_length_and_an_expert_can_reject_it(project, tank, annotator, expert):
    [saved], judge = Measurer(tank, annotator).put().json(), Measurer(tank, expert)
    assert judge.put(revision=1, length=300).status_code == judge.remove("a", 1).status_code == 403
    url = reverse("lengths:api-rejection", args=[saved["id"]])
    [seen] = judge.client.put(url).json()
    assert (seen["key"], seen["figures"]["fault"], lengths(project)) == ("", BY_AN_EXPERT, [])
    page = judge.client.get(reverse("lengths:list", args=[project.pk]) + "?rejected=1")
    assert BY_AN_EXPERT in page.text
    judge.client.delete(url)
    assert lengths(project) == [(None, 400)]


def test_annotators_and_the_blind_see_only_their_own(tank, annotator, expert):
    submit(tank.left, "other", dot(120), dot(60), dot(30))
    consolidate_video(tank.left)
    tank.measure("other")
    ann, judge = Measurer(tank, annotator), Measurer(tank, expert)
    assert (ann.sees(), judge.sees()) == ((0, [], 0), (3, [3], 1))
    submit(tank.left, annotator.username, dot(120, BREAM), submitted=False)
    [own] = ann.put().json()
    assert (ann.sees(), own["merged_from"]) == ((1, [1], 1), 1)
    assert own["clicks"]["taxon"] == get_or_create_taxon(tank.project, BREAM).pk
    GroundTruth.objects.create(video=tank.left, author=expert, blind=True, task_start=0, task_stop=9)
    assert judge.sees() == (0, [], 0)


def test_the_points_say_which_marked_fish_it_is(project, tank, expert):
    submit(tank.left, "other", dot(120), dot(126, BREAM), dot(30))
    consolidate_video(tank.left)
    judge, goby = Measurer(tank, expert), get_or_create_taxon(project, "Goby")
    judge.put("aimed-at-another", mark=[190, 30, 0, 0], mark_frame=5)
    judge.put("neighbour", length=440, y=15)
    judge.put("unmarked", length=300, y=-600, taxon=goby.pk, named=True)
    assert lengths(project) == [(WRASSE, 400), (BREAM, 440), ("Goby", 300)]
    judge.put("again", length=410, y=300, frame=30, other_frame=40, mark=[190, 120, 0, 0], mark_frame=5)
    assert (WRASSE, 405) in lengths(project)


def test_clicks_made_before_the_sync_changed_are_kept_as_rejected(tank, annotator):
    [saved] = Measurer(tank, annotator).put(other_frame=17).json()
    assert saved["figures"]["fault"] == OUT_OF_SYNC


def test_the_right_camera_measures_if_it_is_the_counted_one(project, tank, annotator):
    Camera.objects.update(counted=False)
    Camera.objects.filter(name="Right").update(counted=True)
    sent = client_of(annotator).get(reverse("lengths:measure", args=[tank.left.pk]), {"frame": 5})
    assert sent.url == reverse("lengths:measure", args=[tank.right.pk]) + "?frame=15"
    left, right = clicks()
    ann = Measurer(tank, annotator, tank.right)
    ann.put(frame=15, points=right, second_points=left, other_video=tank.left.pk, other_frame=5)
    assert lengths(project) == [(None, 400)]


def test_one_camera_allows_for_pixels_that_are_not_square(project, tank, annotator):
    tank.left.pixel_aspect = 4 / 3
    tank.left.save()
    Measurer(tank, annotator).put(second_points=[[9, 9], [9, 49]], scale_mm=100)
    assert (lengths(project), fish_lengths(project).kept[0].method) == ([(None, 200)], "scale")


def test_a_trial_gives_lines_and_figures_and_stores_nothing(tank, annotator):
    ann, (left, right) = Measurer(tank, annotator), clicks(z=9000)
    trial = {"points": left, "scale_mm": None, "contour": None, "propose": False}
    lines = ann.send("post", "api-frame", 5, second_points=[], **trial).json()
    assert (lines["figures"], {round(y) for _, y in lines["curves"][1]}) == (None, {120})
    figures = ann.send("post", "api-frame", 5, second_points=right, **trial).json()["figures"]
    assert (round(figures["length_mm"]), figures["fault"]) == (400, "Range is over 8,000 mm")
    assert not Measurement.objects.exists()


def test_an_outline_proposes_the_ends_within_the_picture(tank, annotator):
    outline = [[330, 100], [310, 85], [230, 100], [310, 115]]
    trial = {"points": [], "second_points": [], "scale_mm": None, "contour": outline, "propose": False}
    snout, tail = Measurer(tank, annotator).send("post", "api-frame", 5, **trial).json()["points"]
    assert (snout, tail) == (pytest.approx([320, 100], abs=1), pytest.approx([230, 100], abs=2))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"frame": 100}, "no frame 100"),
        ({"points": [[5, 5], [5, 5]]}, "different points"),
        ({"second_points": [[5, 5], [321, 5]]}, "inside the picture"),
    ],
)
def test_impossible_clicks_are_refused(tank, annotator, changes, words):
    assert words in Measurer(tank, annotator).put(**changes).json()["detail"]


def test_an_admin_lifts_a_rule(project, tank, admin):
    tank.measure("ann", 2000, z=9000)
    assert lengths(project) == []
    client_of(admin).post(reverse("lengths:rules", args=[project.pk]), {"max_rms_mm": 20})
    assert lengths(project) == [(WRASSE, 2000)]


def test_a_length_is_kept_unnamed_if_its_species_was_removed_meanwhile(project, tank, expert):
    gone = (goby := get_or_create_taxon(project, "Goby")).pk
    goby.delete()
    assert Measurer(tank, expert).put(taxon=gone, named=True).status_code == 200
    assert lengths(project) == [(None, 400)]
