import pytest
from django.utils import timezone

from annotator.projects.models import User


def change_password(client):
    user = User.objects.get()
    user.set_password("another one")
    user.save()


@pytest.mark.parametrize(
    "end",
    [
        lambda client: client.session.model.objects.update(expire_date=timezone.now()),
        lambda client: client.session.model.objects.all().delete(),
        lambda client: User.objects.update(is_active=False),
        change_password,
    ],
)
def test_a_sign_in_ends_at_once_with_its_session_account_or_password(client, admin, end):
    client.force_login(admin)
    for _ in range(2):
        response = client.get("/api/projects/")
        assert response.status_code == 200 and "Cookie" in response["Vary"]
    end(client)
    assert client.get("/api/projects/").status_code == 401
