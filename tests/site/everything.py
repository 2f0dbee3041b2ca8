"""A project that has used every feature, on generated footage and with simulated people."""

from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from rest_framework.authtoken.models import Token

from annotator.assist import regions, services
from annotator.assist.models import Preferences as AssistPreferences
from annotator.behaviours import classifiers, events, presets
from annotator.behaviours.models import Dataset
from annotator.best.review import gold, selectors
from annotator.best.review.services import give_ruling
from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video, queue_pending_projects
from annotator.clicks import services as clicks
from annotator.clicks.services import set_player_quality
from annotator.comments.services import NewComment, send_back
from annotator.core.attributes import AttributeRole
from annotator.core.behaviour.rules import Rule, RuleKind
from annotator.core.lengths import LengthFigures, StatedLength
from annotator.core.progress import no_progress
from annotator.core.survey.guided import ChosenBy
from annotator.evaluation import services as evaluation
from annotator.exchange.exporter import ExportOptions
from annotator.exchange.services import queue_export
from annotator.gallery.models import DrawnFish, Proposal, pack_track
from annotator.gallery.pages import start_page
from annotator.groundtruth import services as work
from annotator.jobs.models import Job
from annotator.jobs.runner import run_waiting_jobs
from annotator.learning import store as models
from annotator.lengths.measuring import set_rejected
from annotator.lengths.models import ProjectRules
from annotator.lengths.services import store_imported_lengths
from annotator.naming.services import prepare_suggestions
from annotator.passage import services as passage
from annotator.passage.models import LoggedCrossing
from annotator.projects.attributes import add_preset
from annotator.projects.models import Role, User
from annotator.projects.services import create_invitation, create_project
from annotator.site.deletion import delete_video
from annotator.site.demo import DEMO_NAME
from annotator.site.demo_content import DEMO_CLIPS, build_demo
from annotator.species import labels, sheets
from annotator.species.cleaning import answer_screen, offer_screen
from annotator.species.crops.clustering import cluster_crops
from annotator.species.crops.cropper import crop_video
from annotator.species.crops.uploads import import_upload, store_upload_part
from annotator.species.models import Vote, VoteSource
from annotator.species.votes import cast_votes
from annotator.surveys.checking.services import check_frame
from annotator.surveys.guided.selectors import fish_on_frames, get_guided_count
from annotator.surveys.guided.services import count_frame, finish_count
from annotator.surveys.models import Publication
from annotator.videos import uploads
from annotator.videos.metadata import save_deployment
from annotator.videos.periods import set_periods
from annotator.work.services import assign_next_task
from games.flash.rules.scoring import QualityMeasure
from games.flash.services import set_measure
from games.lobby import start_session
from games.match.services import answer_query, deal_hand
from tests.behaviours.test_classifiers import filmed, saved
from tests.best.work import submit
from tests.challenges import hosting
from tests.clicks.simulated import simulate_players
from tests.core.consensus.scenes import swim
from tests.factories import ingest_file, make_member, make_stills, make_video
from tests.games import bonus, diving
from tests.games.match.stocking import stock_game
from tests.games.test_bonus import LINE, Diver
from tests.groundtruth.tab import Tab, at
from tests.learning.shoal import write_blank_model, write_clip
from tests.lengths.rigs import make_calibration, make_pair
from tests.lengths.tank import Tank
from tests.species.crops import noise

SMALL = [replace(clip, reef=replace(clip.reef, frame_count=8, width=128, height=72)) for clip in DEMO_CLIPS]
PERSON = "Zoë.Leaver"  # takes part in everything
COUNTING_LINE = {"ends": [0.2, 0, 0.2, 1], "forward": "Up", "backward": "Down"}
WORKED_ON = "worked-on"  # the video on which all kinds of work were done


def build(folder):
    project = create_project(DEMO_NAME)
    build_demo(
        project, clips=SMALL[1:], gold=replace(SMALL[0], name="gold", reef=replace(SMALL[0].reef, rate=5))
    )
    AssistPreferences.objects.create(project=project, preannotate_new_videos=False)
    owner = User.objects.create_superuser("owner")
    person = make_member(project, PERSON, Role.EXPERT)
    User.objects.filter(pk=person.pk).update(email="zoe@example.org")
    Token.objects.create(user=person)
    add_preset(project, AttributeRole.LIFE_STAGE)
    create_invitation(project, Role.ANNOTATOR, uses=2, days=7)
    uploads.begin_upload(project, owner, name="arriving.mp4", size=10)
    video = ingest_file(project, write_clip(folder / f"{WORKED_ON}.mp4", 0))  # its original stays in place
    _annotate(video, person, owner)
    _add_stills(project)
    make_pair(project, "Stereo drop", make_calibration(project))
    set_rejected(Tank(project).measure(PERSON, taxon=hosting.COMMON), owner)
    ProjectRules.objects.create(project=project, max_rms_mm=None)
    _name_species(video, person)
    _play(video, person)
    _find_behaviours(video, person)
    _count_passage(video, person)
    _publish(video, person, owner, folder)
    regions.save_regions(video, owner, [[0, 0.2, 1, 0.2, 1, 1, 0, 1]])  # over one of the two proposals
    delete_video(make_video(project, "deleted"), owner)
    prepare_suggestions(project, [video])
    queue_pending_projects()
    run_waiting_jobs()
    _use_gallery(video, person)  # after the jobs, which may replace the detector's run
    assert not list(Job.objects.filter(state="failed").values_list("kind", "error"))
    return project


def _count_with_guidance(video, person):
    def count():
        return get_guided_count(person, video.deployment_id, {"video": str(video.pk)})

    while count().random_frames_owed:
        frame = count().random_place
        fish = fish_on_frames(own, [frame])[frame] if (own := count().ground_truths.get(video.pk)) else []
        count_frame(count(), video=video.pk, frame=frame, chosen_by=ChosenBy.CHANCE, fish=fish)
    finish_count(count())


def _annotate(video, person, owner):
    project, whole = video.project, [(0, video.frame_count)]
    odd = {"zone": "réef", "a": 1.0, "depth": [1e-7, None]}  # PostgreSQL sorts keys, and rewrites numbers
    theirs = submit(video, PERSON, replace(swim(0, 30, taxon=hosting.COMMON), attributes=odd), looked=whole)
    submit(video, "second", swim(0, 30, taxon=hosting.COMMON), swim(0, 30, y=100), looked=whole)
    proposed = swim(0, 30, y=60, lineage="detector:2"), swim(0, 30, size=(12, 8), lineage="detector:3")
    submit(video, None, *proposed, kind="detected", submitted=False, looked=whole)
    consolidate_video(video)
    give_ruling(video, person, "accept", dispute=selectors.current_disputes(video).first().key)
    consolidate_video(video)
    gold.create_gold_stretch(video, person, 20, 30)
    work.fork_ground_truth(theirs, owner)
    send_back(theirs, owner, NewComment("look", "Is this a wrasse?", 3, [5, 5, 0, 0]))
    check_frame(video, owner, key="first", frame=0, taxon=None, seen={"": 1})
    _count_with_guidance(video, owner)
    own = work.start_ground_truth(person, video)
    tab = Tab(own)
    tab.edit("kept", put=[at(0), at(5, 10)])
    tab.edit("dropped", put=[at(1)])
    tab.edit("dropped", delete=True)
    tab.send(tab.prepare(put_events=[{"key": "e", "label": "Chasing", "start": 1, "stop": 5, "fish": []}]))
    services.update_rejections(own, reject=["detector:1"])
    plan = project.plans.get()
    plan.stretches.create(video=video, start=0, stop=10, method="chosen")
    assert assign_next_task(make_member(project, "helper"), project)


def _count_passage(video, person):
    passage.save_line(video, person, COUNTING_LINE, None)
    seen = {"key": "a", "frame": 3, "heading": [-1, 0], "taxon": video.project.taxa.first().pk}
    passage.change_log(video, person, add=[seen], watched=[(0, 20)])
    key = f"log:{LoggedCrossing.objects.get().pk}"
    passage.review_page(video, person, 1, False, [{"key": key, "rejected": False, "taxon": seen["taxon"]}])


def _use_gallery(video, person):
    run = video.ground_truths.filter(kind="detected").last()
    Proposal.objects.create(run=run, key="ranked", worth=1).marked_by.add(person)
    page, packed = start_page(person, video.project), pack_track(swim(0, 30, lineage="drawn:1"))
    fish = DrawnFish.objects.create(user=person, video=video, first_frame=0, last_frame=29, packed=packed)
    page.tiles.create(video=video, drawn=fish, lineage="drawn:1", packed=packed)
    page.stretches.create(video=video, user=person, start=0, stop=30)


def _add_stills(project):
    photographs = make_stills(project, "photographs", splits=["train", "train", "val", ""])
    for name in (PERSON, "second"):
        submit(photographs, name, swim(0, 2, taxon=hosting.COMMON), looked=[(0, 3)])
    consolidate_video(photographs)


def _name_species(video, person):
    project = video.project
    batch = project.crop_batches.create(name="crops.zip", folders="ignored", user=person)
    store_upload_part(batch, 0, [SimpleUploadedFile("one.png", noise(1))], ["one.png"])
    import_upload(batch)
    crop_video(video, detected=False)
    cluster_crops(project, model=False)
    screen = project.cleaning_screens.get(pk=offer_screen(project, person)["screen"]["id"])
    answer_screen(screen, new_label="Striped")
    sheets.next_sheet(project, person).crops.add(video.crops.first())
    label = project.labels.exclude(taxon=None).first()
    cast_votes(
        person,
        [Vote(crop=crop, label=label, source=VoteSource.EXPERT) for crop in video.crops.all()],
        "named",
    )
    labels.add_reference(label, video.crops.first().pk)
    project.questionnaires.create(expert=person, difficulty=2, comment=f"Regards, {PERSON}")


def _play(video, person):
    project = video.project
    project.arcade.events.create(name="Open day")
    set_measure(project, QualityMeasure.PAPER)
    clicks.set_clustering_method(project, "paper")
    simulate_players(video, swim(0, 30), seeds=range(3))
    clicks.consolidate_plays(video)
    set_player_quality(person, project, 0.9)
    with pytest.MonkeyPatch.context() as patch:
        clock = diving.Clock()
        patch.setattr(timezone, "now", lambda: clock.now)
        diving.Diver(project, clock).play(every=1)
    run_waiting_jobs()
    diver = Diver(hosting.client_of(person), start_session(project.arcade, person, "flash"))
    clip = bonus.open_clip(project)
    bonus.pass_level(diver.session, 6, clip, range(5))
    diver.answer("follow", diver.deal("follow"), line=LINE)
    diver.answer("match", diver.deal("match"), choice=0)
    width = len(project.crops.exclude(point=None).first().point)
    stock_game(project, person, species=2, fish=2)
    project.crops.filter(name__startswith="Genus").update(point=bytes(width))
    query = deal_hand(start_session(project.arcade, person, "match"), Random(0)).queries.first()
    answer_query(query, query.candidates[0])


def _find_behaviours(video, person):
    project = video.project
    presets.save_named_rule(project, "Together", Rule(RuleKind.PAIR))
    dataset = saved(
        Dataset(project=project, author=person), [filmed(project, f"pairs-{n}") for n in range(3)]
    )
    classifiers.train_classifier(dataset, no_progress)
    dataset.samples.create(video=video, start=0, stop=9, accepted=True, packed=dataset.samples.first().packed)
    events.judge_event(events.propose_event(video, 0, 9, "Pairing", [swim(0, 30)], 0.5), "confirmed", person)


def _publish(video, person, owner, folder):
    project = video.project
    consolidate_video(video)
    models.add_model(project, write_blank_model(folder / "blank"), origin="A blank file")
    video.deployment.name, video.deployment.latitude, video.deployment.longitude = "Reef", 21.9, 120.8
    save_deployment(video.deployment)
    set_periods(video.deployment, [("On the seabed", 0.2, None)])
    Publication.objects.create(project=project, title="Reef survey", creators="Reef group")
    for source in ("detector", f"person:{PERSON}"):
        title = "The detector" if source == "detector" else f"Work by {PERSON}"
        evaluation.start_evaluation(project, person, title, evaluation.EvaluationOptions(source))
    queue_export(project, owner, ExportOptions("coco", PERSON))
    challenge = hosting.fish_challenge(project, owner)
    hosting.enter(hosting.joined(challenge, PERSON), challenge, name=f"{PERSON} net")
    challenge.deadline -= timedelta(days=2)
    challenge.save()
    table = SimpleUploadedFile("t.csv", b"recording,species,set\n1,wren,test\n2,wren,train\n")
    url = reverse("challenges:new-ranked", args=[project.pk, "birds"])
    hosting.client_of(owner).post(url, hosting.terms(table=table))
    cited = make_video(project, "cited")
    store_imported_lengths(
        cited, person, [StatedLength(1, None, LengthFigures(90))], submit(cited, PERSON, swim())
    )
    consolidate_video(cited)
    passage.save_line(cited, person, COUNTING_LINE, None)
    hosting.release_of(owner, [current_version(cited)], "Second survey")
