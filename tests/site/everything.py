"""A project that has used every feature, on generated footage and with simulated people."""

from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from rest_framework.authtoken.models import Token

from annotator.assist import proposals
from annotator.assist.models import Preferences as AssistPreferences
from annotator.behaviours import presets
from annotator.behaviours.classifiers import services as classifiers
from annotator.behaviours.events import services as events
from annotator.behaviours.models import Dataset
from annotator.best.review import gold, selectors
from annotator.best.review.services import rule
from annotator.best.selectors import current
from annotator.best.services import consolidate, queue_pending
from annotator.clicks import services as clicks
from annotator.clicks.plays import set_quality
from annotator.core.behaviour.rules import Kind, Rule
from annotator.core.progress import silent
from annotator.evaluation import services as evaluation
from annotator.exchange.exporting import ExportOptions
from annotator.exchange.tasks import start_export
from annotator.groundtruth import services as work
from annotator.jobs.models import Job
from annotator.jobs.runner import run_waiting
from annotator.learning import store as models
from annotator.projects.models import Role, User
from annotator.projects.services import create_project, invite
from annotator.site.deletion.services import delete_video
from annotator.site.demo.content import CLIPS, build_demo
from annotator.site.demo.services import NAME
from annotator.species import intake
from annotator.species.cleaning.answering import answer
from annotator.species.cleaning.offering import offer
from annotator.species.cropping import crop_video
from annotator.species.experts import piles, references
from annotator.species.models import Source, Vote
from annotator.species.organising import organise
from annotator.species.votes import cast
from annotator.surveys.models import Publication
from annotator.surveys.services import set_period
from annotator.videos import uploads
from annotator.work import handing
from games.flash.opening import set_measure
from games.flash.rules.quality import Measure
from games.match.answering import answer as answer_query
from games.match.dealing import deal
from games.sessions import start_session
from tests.behaviours.test_classifiers import filmed, saved
from tests.best.work import submit
from tests.challenges import hosting
from tests.clicks.simulated import simulate_players
from tests.core.consensus.scenes import swim
from tests.factories import ingest_file, make_member, make_video
from tests.games import bonus, diving
from tests.games.match.stocking import stock_game
from tests.games.test_bonus import LINE, Diver
from tests.groundtruth.tab import Tab, at
from tests.learning.shoal import write_blank_model, write_clip
from tests.species.crops import noise

SMALL = [replace(clip, reef=replace(clip.reef, frame_count=8, width=128, height=72)) for clip in CLIPS]
PERSON = "Zoë.Leaver"  # takes part in everything
WORKED_ON = "worked-on"  # the video on which all kinds of work were done


def build(folder):
    project = create_project(NAME)
    build_demo(
        project, clips=SMALL[1:], gold=replace(SMALL[0], name="gold", reef=replace(SMALL[0].reef, rate=5))
    )
    AssistPreferences.objects.create(project=project, preannotate_new_videos=False)
    owner = User.objects.create_superuser("owner")
    person = make_member(project, PERSON, Role.EXPERT)
    User.objects.filter(pk=person.pk).update(email="zoe@example.org")
    Token.objects.create(user=person)
    invite(project, Role.ANNOTATOR, uses=2, days=7)
    uploads.begin(project, owner, name="arriving.mp4", size=10)
    video = ingest_file(project, write_clip(folder / f"{WORKED_ON}.mp4", 0))  # its original stays in place
    _annotate(video, person, owner)
    _name_species(video, person)
    _play(video, person)
    _find_behaviours(video, person)
    _publish(video, person, owner, folder)
    delete_video(make_video(project, "deleted"), owner)
    queue_pending()
    run_waiting()
    assert not list(Job.objects.filter(state="failed").values_list("kind", "error"))
    return project


def _annotate(video, person, owner):
    project, whole = video.project, [(0, video.frame_count)]
    odd = {"zone": "réef", "a": 1.0, "depth": [1e-7, None]}  # PostgreSQL sorts keys, and rewrites numbers
    theirs = submit(video, PERSON, replace(swim(0, 30, taxon=hosting.COMMON), attributes=odd), looked=whole)
    submit(video, "second", swim(0, 30, taxon=hosting.COMMON), swim(0, 30, y=100), looked=whole)
    submit(video, None, swim(0, 30, y=60), kind="detected", submitted=False, looked=whole)
    consolidate(video)
    rule(video, person, "accept", dispute=selectors.disputes(video).first().key)
    consolidate(video)
    gold.mark_stretch(video, person, 20, 30)
    work.fork(theirs, owner)
    own = work.start(person, video)
    tab = Tab(own)
    tab.edit("kept", put=[at(0), at(5, 10)])
    tab.edit("dropped", put=[at(1)])
    tab.edit("dropped", delete=True)
    tab.send(tab.prepare(put_events=[{"key": "e", "label": "Chasing", "start": 1, "stop": 5, "fish": []}]))
    proposals.judge(own, reject=["detector:1"])
    plan = project.plans.get()
    plan.stretches.create(video=video, start=0, stop=10, method="chosen")
    assert handing.next_task(make_member(project, "helper"), project)


def _name_species(video, person):

    project = video.project
    batch = project.crop_batches.create(name="crops.zip", folders="ignored", user=person)
    intake.receive(batch, 0, [SimpleUploadedFile("one.png", noise(1))], ["one.png"])
    intake.read(batch)
    crop_video(video, detected=False)
    organise(project, model=False)
    screen = project.cleaning_screens.get(pk=offer(project, person)["screen"]["id"])
    answer(screen, new_label="Striped")
    piles.next_sheet(project, person).crops.add(video.crops.first())
    label = project.labels.exclude(taxon=None).first()
    cast(person, [Vote(crop=crop, label=label, source=Source.EXPERT) for crop in video.crops.all()], "named")
    references.choose(label, video.crops.first().pk)
    project.questionnaires.create(expert=person, difficulty=2, comment=f"Regards, {PERSON}")


def _play(video, person):
    project = video.project
    project.arcade.events.create(name="Open day")
    set_measure(project, Measure.PAPER)
    clicks.choose_method(project, "paper")
    simulate_players(video, swim(0, 30), seeds=range(3))
    clicks.consolidate(video)
    set_quality(person, project, 0.9)
    with pytest.MonkeyPatch.context() as patch:
        clock = diving.Clock()
        patch.setattr(timezone, "now", lambda: clock.now)
        diving.Diver(project, clock).play(every=1)
    run_waiting()
    diver = Diver(hosting.client_of(person), start_session(project.arcade, person, "flash"))
    clip = bonus.open_clip(project)
    bonus.pass_level(diver.session, 6, clip, range(5))
    diver.answer("follow", diver.deal("follow"), line=LINE)
    diver.answer("match", diver.deal("match"), choice=0)
    width = len(project.crops.exclude(point=None).first().point)
    stock_game(project, person, species=2, fish=2)
    project.crops.filter(name__startswith="Genus").update(point=bytes(width))
    query = deal(start_session(project.arcade, person, "match"), Random(0)).queries.first()
    answer_query(query, query.candidates[0])


def _find_behaviours(video, person):
    project = video.project
    presets.put_rule(project, "Together", Rule(Kind.PAIR))
    dataset = saved(
        Dataset(project=project, author=person), [filmed(project, f"pairs-{n}") for n in range(3)]
    )
    classifiers.train(dataset, silent)
    dataset.samples.create(video=video, start=0, stop=9, accepted=True, packed=dataset.samples.first().packed)
    events.judge(events.propose(video, 0, 9, "Pairing", [swim(0, 30)], 0.5), "confirmed", person)


def _publish(video, person, owner, folder):
    project = video.project
    consolidate(video)
    models.add(project, write_blank_model(folder / "blank"), origin="A blank file")
    set_period(video.deployment, {"period_start": 0.2, "latitude": 21.9, "longitude": 120.8}, {})
    Publication.objects.create(project=project, title="Reef survey", creators="Reef group")
    for source in ("detector", f"person:{PERSON}"):
        title = "The detector" if source == "detector" else f"Work by {PERSON}"
        evaluation.start(project, person, title, evaluation.Options(source))
    start_export(project, owner, ExportOptions("coco", PERSON))
    challenge = hosting.fish_challenge(project, owner)
    hosting.enter(hosting.joined(challenge, PERSON), challenge, name=f"{PERSON} net")
    challenge.deadline -= timedelta(days=2)
    challenge.save()
    table = SimpleUploadedFile("t.csv", b"recording,species,set\n1,wren,test\n2,wren,train\n")
    url = reverse("challenges:new-ranked", args=[project.pk, "birds"])
    hosting.client_of(owner).post(url, hosting.terms(table=table))
    cited = make_video(project, "cited")
    submit(cited, PERSON, swim())
    consolidate(cited)
    hosting.release_of(owner, [current(cited)], "Second survey")
