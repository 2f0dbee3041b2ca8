from itertools import count

import pytest
from django.test import Client
from django.urls import reverse

from annotator.best.services import consolidate_video
from annotator.comments.models import MAX_COMMENT, Comment
from annotator.comments.services import NewComment, send_back_to_markers
from annotator.core.errors import InputError
from annotator.core.reframing import Reframing
from annotator.groundtruth.services import delete_ground_truth, submit_ground_truth
from annotator.projects.models import Role
from annotator.videos.signals import frames_resized
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import give_password, make_member
from tests.groundtruth.tab import Tab, at

KEYS = (f"key-{number}" for number in count())
SENT_BACK, FOR_YOU = "Sent back to you", "Comments for you"


class Person:
    def __init__(self, user, video):
        self.user, self.video, self.client = user, video, Client()
        self.client.force_login(user)

    def pin(self, work, text, **more):
        body = {"key": next(KEYS), "text": text, "frame": 3, "box": [5, 6, 0, 0]} | more
        return self.client.post(reverse("comments:api-list", args=[work.pk]), body, "application/json")

    def reply(self, comment, **body):
        url = reverse("comments:api-replies", args=[self.video.pk, comment])
        return self.client.post(url, {"key": next(KEYS)} | body, "application/json")

    def delete(self, comment):
        return self.client.delete(reverse("comments:api-one", args=[self.video.pk, comment]))

    def read(self, work):
        return self.client.get(reverse("comments:api-list", args=[work.pk])).json()

    def overview(self):
        return self.client.get(reverse("projects:home", args=[self.video.project_id])).text

    def everything(self):
        """Every page and answer that can hold a comment."""
        listing = reverse("comments:list", args=[self.video.project_id])
        urls = [listing, f"{listing}?show=resolved", reverse("videos:detail", args=[self.video.pk])]
        urls += [reverse("comments:api-list", args=[each.pk]) for each in self.video.ground_truths.all()]
        return self.overview() + "".join(self.client.get(url).text for url in urls)


@pytest.fixture
def ann(annotator, video):
    return Person(annotator, video)


@pytest.fixture
def eve(expert, video):
    return Person(expert, video)


@pytest.fixture
def bob(project, video):
    return Person(make_member(project, "bob", Role.ANNOTATOR), video)


@pytest.fixture
def work(video, annotator):
    return submit(video, annotator.username, swim(), kind="drawn")


def correct(work):
    work.refresh_from_db()
    Tab(work).edit(next(KEYS), put=[at(3)])
    work.refresh_from_db()


def test_whatever_is_sent_twice_happens_once(work, ann, eve):
    for _ in range(2):
        assert eve.pin(work, "Two fish?", key="a", send_back=True).status_code == 204
        assert ann.reply("a", key="r", text="One", action="resolve").status_code == 204
    eve.reply("a", action="reopen")
    ann.reply("a", key="r", text="One", action="resolve")  # late, from another tab
    [comment] = ann.read(work)["comments"]
    assert [reply["action"] for reply in comment["replies"]] == ["send-back", "resolve", "reopen"]
    assert (comment["resolved"], comment["box"], comment["frame"]) == (False, [5, 6, 0, 0], 3)


def test_only_an_unanswered_comment_of_ones_own_is_deleted_and_it_stays_so(work, ann, eve):
    for key in ("slip", "asked"):
        ann.pin(work, key, key=key)
    eve.reply("asked", text="A wrasse")
    assert [eve.delete("slip").status_code, ann.delete("asked").status_code] == [403, 400]
    assert ann.delete("slip").status_code == 204
    ann.pin(work, "slip", key="slip")
    assert [each["text"] for each in ann.read(work)["comments"]] == ["asked"]


@pytest.mark.parametrize(
    "bad", [{"text": " "}, {"text": "x" * (MAX_COMMENT + 1)}, {"frame": 10**6}, {"box": [1]}, {"key": "a/b"}]
)
def test_bad_comments_are_refused(work, ann, bad):
    assert ann.pin(work, **{"text": "Fine"} | bad).status_code == 400
    assert not Comment.objects.exists()


def test_markup_stays_text(work, ann, eve):
    eve.pin(work, "<b>x</b>\n<i>y</i>", send_back=True)
    assert "&lt;b&gt;x" in ann.overview()
    assert "<i>y" not in ann.client.get(reverse("comments:list", args=[work.video.project_id])).text


def test_work_goes_back_to_its_author_and_then_to_the_expert_again(work, ann, eve):
    assert eve.read(work)["may_send_back"] and not ann.read(work)["may_send_back"]
    eve.pin(work, "You missed one", key="a", send_back=True)
    assert SENT_BACK in ann.overview() and "You missed one" in ann.overview()
    assert FOR_YOU not in ann.overview() + eve.overview()
    correct(work)
    assert ann.read(work)["sent_back"]
    submit_ground_truth(work)
    assert "You missed one" not in ann.overview() and not ann.read(work)["sent_back"]
    assert "Submitted again" in eve.overview()
    eve.reply("a", action="send-back")
    assert SENT_BACK in ann.overview() and FOR_YOU not in eve.overview()


def test_resolving_is_enough_unless_changes_are_left_unsubmitted(work, ann, eve):
    eve.pin(work, "Is it two?", key="a", send_back=True)
    ann.reply("a", action="resolve")
    assert SENT_BACK not in ann.overview()
    correct(work)
    assert "Submit your changes" in ann.overview()


def test_a_question_waits_for_an_expert_and_its_answer_for_the_asker(work, ann, eve):
    ann.pin(work, "Which wrasse?", key="a")
    assert "Which wrasse?" in eve.overview() and FOR_YOU not in ann.overview()
    eve.reply("a", text="A cleaner")
    assert "A cleaner" in ann.overview() and FOR_YOU not in eve.overview()
    ann.client.post(reverse("comments:resolve", args=[work.video_id, "a"]))
    assert FOR_YOU not in ann.overview() + eve.overview()


def test_only_an_expert_sends_back_and_only_to_someone_who_can_act(work, video, ann, eve, bob):
    work.shared = True
    work.save()
    assert bob.pin(work, "Wrong", send_back=True).status_code == 403
    draft = submit(video, "bob", swim(), submitted=False)
    assert "has not submitted" in eve.pin(draft, "Wrong", send_back=True).text
    ann.user.memberships.all().delete()
    assert "can no longer open" in eve.pin(work, "Wrong", send_back=True).text
    assert not Comment.objects.exists()


def test_another_annotator_learns_nothing_even_of_shared_work_from_an_expert(work, ann, eve, bob):
    ann.pin(work, "My own doubt")
    eve.pin(work, "Others saw a shark", key="shark", send_back=True)
    assert "My own doubt" not in bob.everything()
    work.shared = True
    work.save()
    assert "My own doubt" in bob.everything() and "shark" not in bob.everything()
    assert bob.reply("shark", action="resolve").status_code == 404


@pytest.mark.parametrize("who", ["ann", "eve"])
def test_someone_with_a_blind_task_reads_only_their_own_words(request, who, work, video, admin):
    person, boss = request.getfixturevalue(who), Person(admin, video)
    task = video.ground_truths.create(author=person.user, blind=True, task_start=0, task_stop=50)
    person.pin(task, "Too murky", key="own")
    boss.reply("own", text="Hint in an answer")
    boss.pin(task, "Hint on the task")
    boss.pin(work, "Hint on earlier work", send_back=True)
    seen = person.everything()
    assert "Too murky" in seen and "Hint" not in seen and SENT_BACK not in seen
    correct(task)
    submit_ground_truth(task)
    seen = person.everything()
    assert all(f"Hint {where}" in seen for where in ("in an answer", "on the task", "on earlier work"))


def test_a_fish_goes_back_to_each_who_marked_it_and_neither_hears_the_other(work, video, ann, eve, bob):
    theirs = submit(video, "bob", swim())
    submit(video, "blank", looked=[(0, 10)])
    give_password("blank")
    submit(video, "imported", swim())
    [fish] = consolidate_video(video).tracks
    for _ in range(2):
        sent = send_back_to_markers(video, eve.user, NewComment("k", "A juvenile", 3, [1, 2, 3, 4]), fish)
    assert {(each.ground_truth, each.track) for each in Comment.objects.all()} == {
        (each, each.tracks.get().key) for each in (work, theirs)
    }
    ann.reply(sent[0].key, text="I saw two")
    assert SENT_BACK in bob.overview() and "I saw two" not in bob.everything()
    assert len(send_back_to_markers(video, eve.user, NewComment("m", "Missed", 5))) == 3
    assert len(send_back_to_markers(video, eve.user, NewComment("n", "Missed", 50))) == 2
    with pytest.raises(InputError, match="Nobody has submitted"):
        send_back_to_markers(video, eve.user, NewComment("o", "Missed", 100))


def test_a_comment_outlives_its_work_and_follows_its_footage(work, video, ann, eve, bob):
    ann.pin(work, "The lens is fouled")
    frames_resized.send(video, Reframing.between((100, 100), (200, 200)))
    delete_ground_truth(work)
    assert Comment.objects.get().box == [10, 12, 0, 0]
    assert "fouled" in eve.overview() and "fouled" in ann.everything() and "fouled" not in bob.everything()
