"""A project to play and work in. Its footage and crops are generated, and its people are simulated."""

from dataclasses import dataclass
from itertools import cycle

import av
from django.test import Client

from annotator.assist.models import Preferences
from annotator.core.demo import Reef
from annotator.core.video import write_video
from annotator.groundtruth import services, store
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.models import Project, Role
from annotator.projects.services import create_project, get_or_create_member, grant_role
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import ingest_generated_video
from games.access import get_or_create_arcade
from games.flash import clips
from games.flash.models import Clip, Opening
from tests.games.match.stocking import stock_game

REEF = Reef(7, frame_count=250, width=640, height=360, rate=5)
SPECIES = 23  # as in the Fish4Knowledge crops
LOOP_FRAMES = 24


def glance(jpeg):
    """What tells one picture from the others."""
    return len(jpeg), bytes(jpeg[-32:])


@dataclass
class Stock:
    project: Project
    videos: list
    link: str
    fish: dict  # the centres of the fish in each picture of the game, by its `glance`

    def member(self, name, role=Role.ANNOTATOR):
        """A new member, and the cookie of their sign-in."""
        user, client = get_or_create_member(self.project, name, simulated=True), Client()
        grant_role(self.project, user, role)
        client.force_login(user)
        return user, client.session.session_key

    def drafts(self, count):
        """For each of these annotators, a cookie and a draft that starts from the fish of the reef."""
        truth = REEF.truth()
        for number, video in zip(range(count), cycle(self.videos)):
            user, cookie = self.member(f"annotator-{number}")
            store.publish_ground_truths(
                [store.write_ground_truth(video, truth, author=user, kind=GroundTruthKind.DRAWN)]
            )
            yield cookie, services.start_ground_truth(user, video)


def stock(folder, videos, crops_per_species):
    project = create_project("Generated reef")
    Preferences.objects.create(project=project, preannotate_new_videos=False)
    expert, truth, rows = get_or_create_member(project, "expert", simulated=True), REEF.truth(), []
    write_video(folder / "reef.mp4", REEF.frames(), REEF.rate)
    for number in range(videos):
        video = add_video_file(project, folder / "reef.mp4", name=f"reef-{number}")
        ingest_generated_video(video, lambda *_: None)
        gold = number == 0
        store.publish_ground_truths(
            [
                store.write_ground_truth(
                    video, truth, author=expert, kind=GroundTruthKind.IMPORTED, submitted=True, gold=gold
                )
            ]
        )
        Opening.objects.create(video=video)
        clips.prepare_clips(video)
        rows.append(video)
    stock_game(project, expert, SPECIES, crops_per_species, mode="")
    arcade = get_or_create_arcade(project)
    arcade.open = True
    arcade.save()
    return Stock(project, rows, arcade.events.create(name="Open day").path, _fish_by_picture())


def _fish_by_picture():
    found = {}
    for clip in Clip.servable.all():
        reference = clip.reference
        for position, jpeg in enumerate(clips.clip_pictures(clip, 0, clip.count)):
            found[glance(jpeg)] = reference.centres[reference.positions == position].clip(0, 1).tolist()
    return found


def footage(path, width, height, loops, comment=""):
    """Write a second of reef, repeated. Gives its number of frames."""
    once = path.with_name(f"once-{width}.mp4")
    if not once.exists():
        write_video(once, Reef(3, LOOP_FRAMES, width, height).frames(), 25)
    with av.open(once) as source, av.open(path, "w") as copy:
        copy.metadata["comment"] = comment
        original = source.streams.video[0]
        stream = copy.add_stream_from_template(original)
        for loop in range(loops):
            source.seek(0)
            for packet in source.demux(original):
                if packet.size:
                    packet.pts += loop * original.duration
                    packet.dts += loop * original.duration
                    packet.stream = stream
                    copy.mux(packet)
    return LOOP_FRAMES * loops
