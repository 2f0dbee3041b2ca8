from io import BytesIO

import numpy as np
from PIL import Image

from annotator.core.progress import no_progress
from annotator.core.stills import FootageKind, NewPicture
from annotator.projects.models import Role, User
from annotator.projects.services import grant_role
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import ingest_generated_video
from annotator.videos.models import Video, VideoState
from annotator.videos.placement import add_video, fix_offset
from annotator.videos.stills import add_stills

PASSWORD = "only-for-these-tests"


def make_member(project, username, role=Role.ANNOTATOR):
    user = User.objects.create_user(username, password=PASSWORD)
    grant_role(project, user, role)
    return user


def give_password(username):
    """Let somebody whom an import named sign in."""
    user = User.objects.get(username=username)
    user.set_password(PASSWORD)
    user.save()


def make_video(project, name="clip", *, camera="", recording="", offset=None, **fields):
    """A video's row, with no file behind it."""
    deployment, _ = project.deployments.get_or_create(name="Test site")
    defaults = {"state": VideoState.READY, "width": 320, "height": 240, "frame_count": 100}
    video = Video(project=project, name=name, **{"deployment": deployment, **defaults, **fields})
    add_video(video, camera=camera, recording=recording)
    if offset is not None:
        fix_offset(video, offset)
    return video


def ingest_file(project, path):
    """A real video, ready to play."""
    video = add_video_file(project, path)
    ingest_generated_video(video, no_progress)
    video.refresh_from_db()
    return video


def new_picture(name, content, split=""):
    """`content` is a file's bytes, or pixels to save in the format that the name says."""
    if not isinstance(content, bytes):
        saved = BytesIO()
        Image.fromarray(content).save(saved, Image.registered_extensions()["." + name.rpartition(".")[2]])
        content = saved.getvalue()
    return NewPicture(name, lambda: BytesIO(content), split=split)


def make_stills(
    project, name="stills", *, kind="set", count=4, sizes=None, frames=None, splits=(), **options
):
    """A real image set or sequence, of the pixels in `frames` or else of plain pictures.

    Picture n is `name`_000n.png and has the grey level 10n. A set's pictures differ in size, unless `sizes`
    gives each one's width and height.
    """
    if frames is None:
        usual = [(320, 240), (200, 300), (640, 360)] if kind == "set" else [(320, 240)]
        sizes = sizes or [usual[n % len(usual)] for n in range(count)]
        frames = [np.full((h, w, 3), 10 * n % 256, np.uint8) for n, (w, h) in enumerate(sizes)]
    pictures = [
        new_picture(f"{name}_{n:04}.png", pixels, splits[n] if splits else "")
        for n, pixels in enumerate(frames)
    ]
    return add_stills(project, name, pictures, kind=FootageKind(kind), **options)
