from annotator.site.deletion import delete_video
from annotator.site.models import Deletion
from games.models import Arcade
from tests.access.table import ADMIN, ANNOTATOR, ANYONE, SIGNED_IN, SITE_ADMIN
from tests.factories import make_member, make_video

ROUTES = {
    "site:health": {"GET": ANYONE},
    "site:upload-allowance": {"GET": SIGNED_IN},
    "site:api-docs": {"GET": ANYONE},
    "site:schema": {"GET": ANYONE},
    "site:demo": {"GET": ANYONE},
    "site:backup": {"GET": SITE_ADMIN, "POST": SITE_ADMIN},
    "site:download-backup": {"GET": SITE_ADMIN},
    "site:cancel-backup": {"POST": SITE_ADMIN},
    "site:discard-backup": {"POST": SITE_ADMIN},
    "site:delete-videos": {"GET": ADMIN, "POST": ADMIN},
    "site:delete-video": {"GET": ADMIN, "POST": ADMIN},
    "site:api-video": {"GET": ANNOTATOR, "PATCH": ADMIN, "DELETE": ADMIN},
    "site:delete-project": {"GET": ADMIN, "POST": ADMIN},
    "site:deleted": {"GET": SIGNED_IN},
    "site:restore": {"POST": ADMIN},
    "site:purge": {"POST": ADMIN},
    "site:remove-own-account": {"GET": SIGNED_IN, "POST": SIGNED_IN},
    "site:accounts": {"GET": SITE_ADMIN},
    "site:remove-account": {"GET": SITE_ADMIN, "POST": SITE_ADMIN},
    "site:make-site-admin": {"POST": SITE_ADMIN},
}


def populate(world):
    arcade, _ = Arcade.objects.update_or_create(project=world.project, defaults={"open": True})
    world.arguments["site:demo", "token"] = arcade.token
    delete_video(make_video(world.project, "deleted"), world.users[ADMIN])
    world.arguments["deletion_id"] = Deletion.objects.get().pk
    world.arguments["user_id"] = make_member(world.project, "leaving").pk
