from annotator.core.attributes import AttributeRole
from annotator.projects.accounts.links import password_reset_path, setup_path
from annotator.projects.attributes import add_preset
from annotator.projects.models import Role
from annotator.projects.services import create_invitation
from tests.access.table import ADMIN, ANNOTATOR, ANYONE, EXPERT, PLAYER, SIGNED_IN, SITE_ADMIN
from tests.factories import make_member

ROUTES = {
    "accounts:sign-in": {"GET": ANYONE, "POST": ANYONE},
    "accounts:sign-out": {"POST": ANYONE},
    "accounts:setup": {},  # there is a site admin already
    "accounts:join": {"GET": ANYONE, "POST": ANYONE},
    "accounts:reset": {"GET": ANYONE, "POST": ANYONE},
    "accounts:reset-confirm": dict.fromkeys(["GET", "POST", "PUT", "PATCH", "DELETE"], ANYONE),  # a redirect
    "accounts:account": {"GET": SIGNED_IN, "POST": SIGNED_IN},
    "accounts:password": {"GET": SIGNED_IN, "POST": SIGNED_IN},
    "accounts:new-token": {"POST": SIGNED_IN},
    "accounts:revoke-token": {"POST": SIGNED_IN},
    "projects:list": {"GET": SIGNED_IN},
    "projects:new": {"GET": SITE_ADMIN, "POST": SITE_ADMIN},
    "projects:home": {"GET": PLAYER},
    "projects:edit": {"GET": ADMIN, "POST": ADMIN},
    "projects:people": {"GET": ADMIN, "POST": ADMIN},
    "projects:change-role": {"POST": ADMIN},
    "projects:remove-member": {"POST": ADMIN},
    "projects:reset-link": {"POST": ADMIN},
    "projects:revoke": {"POST": ADMIN},
    "projects:species": {"GET": PLAYER},
    "projects:new-taxon": {"GET": EXPERT, "POST": EXPERT},
    "projects:starter-species": {"POST": EXPERT},
    "projects:edit-taxon": {"GET": EXPERT, "POST": EXPERT},
    "projects:delete-taxon": {"POST": EXPERT},
    "projects:attributes": {"GET": ANNOTATOR},
    "projects:new-attribute": {"GET": EXPERT, "POST": EXPERT},
    "projects:add-preset": {"POST": EXPERT},
    "projects:edit-attribute": {"GET": EXPERT, "POST": EXPERT},
    "projects:delete-attribute": {"POST": EXPERT},
    "projects:api-attributes": {"GET": ANNOTATOR},
    "projects:api-projects": {"GET": SIGNED_IN, "POST": SITE_ADMIN},
    "projects:api-project": {"GET": PLAYER},
    "projects:api-taxa": {"GET": PLAYER, "POST": EXPERT},
    "projects:api-taxon": {"GET": PLAYER, "PATCH": EXPERT, "DELETE": EXPERT},
}


def populate(world):
    member = make_member(world.project, "member")
    invitation = create_invitation(world.project, Role.PLAYER, uses=1, days=1)
    *_, uidb64, token = password_reset_path(member).strip("/").split("/")
    world.arguments |= {
        "membership_id": member.memberships.get().pk,
        "invitation_id": invitation.pk,
        "taxon_id": world.project.taxa.first().pk,
        "attribute_id": add_preset(world.project, AttributeRole.SEX).pk,
        "uidb64": uidb64,
        ("accounts:reset-confirm", "token"): token,
        ("accounts:join", "token"): invitation.token,
        ("accounts:setup", "token"): setup_path().split("/")[-2],
    }
