from annotator.core.video import write_video
from annotator.videos import uploads
from tests.access.table import ADMIN, ANNOTATOR, Only
from tests.core.video.clips import numbered
from tests.factories import ingest_file

READ = {"GET": ANNOTATOR}
FORM = {"GET": ADMIN, "POST": ADMIN}
SENDER = Only(ADMIN)

ROUTES = {
    "videos:list": READ,
    "videos:move-many": FORM,
    "videos:date-many": FORM,
    "videos:add": {"GET": ADMIN},
    "videos:folder": FORM,
    "videos:add-pictures": FORM,
    "videos:detail": READ,
    "videos:edit": FORM,
    "videos:prepare": {"POST": ADMIN},
    "videos:deployments": READ,
    "videos:remove-columns": FORM,
    "videos:new-deployment": FORM,
    "videos:edit-deployment": FORM,
    "videos:delete-deployment": {"POST": ADMIN},
    "videos:api-videos": READ,
    "videos:api-playback": READ,
    "videos:api-playback-plan": READ,
    "videos:api-playback-piece": READ,
    "videos:api-times": READ,
    "videos:api-thumbnail": READ,
    "videos:api-original": READ,
    "videos:api-frame": READ,
    "videos:api-frame-thumbnail": READ,
    "videos:api-pictures": READ,
    "videos:api-deployments": {"GET": ANNOTATOR, "POST": ADMIN},
    "videos:api-deployment": {"GET": ANNOTATOR, "PATCH": ADMIN, "DELETE": ADMIN},
    "videos:api-sorting": {"POST": ADMIN},
    "videos:api-proposal": {"POST": ADMIN},
    "videos:api-uploads": {"POST": ADMIN},
    "videos:api-finish-upload": {"POST": SENDER},
    "videos:api-upload": {"PUT": SENDER, "DELETE": SENDER},
}


def populate(world):
    write_video(world.folder / "walked.mp4", (numbered(number) for number in range(12)), 25)
    video = ingest_file(world.project, world.folder / "walked.mp4")
    upload = uploads.begin_upload(world.project, world.users[ADMIN], name="arriving.mp4", size=10)
    world.arguments.update(
        video_id=video.pk, deployment_id=video.deployment_id, upload_id=upload.pk, frame=3, piece=0
    )
