from django.core.files.base import ContentFile
from django.utils import timezone

from games.access import get_or_create_arcade
from games.flash.models import Opening
from games.lobby import start_session
from tests.access.table import ADMIN, PLAYER, Only
from tests.factories import make_video

OWNER = Only(PLAYER)
ROUTES = {
    "flash:setup": {"GET": ADMIN, "POST": ADMIN},
    "flash:players": {"GET": ADMIN, "POST": ADMIN},
    "flash:play": {"GET": OWNER},
    "flash:api-state": {"GET": OWNER},
    "flash:api-pictures": {"GET": OWNER},
    **{
        f"flash:api-{name}": {"POST": OWNER}
        for name in ("news", "attempts", "start", "tick", "pause", "end", "clicks")
    },
}


def populate(world):
    session = start_session(get_or_create_arcade(world.project), world.users[PLAYER], "flash")
    video = make_video(world.project, "opened")
    Opening.objects.create(video=video)
    clip = video.flash_clips.create(start=0, step=1, count=1, width=4, height=3, sizes=[4])
    clip.pack.save("flash/walked.pack", ContentFile(b"jpeg"))
    attempt = session.flash_attempts.create(level=1, rate=5, frame_count=1, target=0, clock_at=timezone.now())
    segment = attempt.segments.create(clip=clip, first=0, skip=0, count=1, fresh=True, packed_reference=b"")
    ids = {"session_id": session.pk, "attempt_id": attempt.pk, "segment_id": segment.pk}
    world.arguments |= {(name, argument): pk for name in ROUTES for argument, pk in ids.items()}
