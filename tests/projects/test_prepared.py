from datetime import timedelta

import pytest
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from annotator.projects.models import Membership, Role, User
from annotator.projects.prepared import PreparedQuery, PreparedUpdate


def test_a_query_is_built_once_and_takes_each_calls_arguments(project, admin, annotator):
    builds = []

    @PreparedQuery
    def members(joined_before, name):
        builds.append(name)
        rows = Membership.objects.filter(user__username=name, user__date_joined__lt=joined_before)
        return rows.select_related("user")

    soon = timezone.now() + timedelta(minutes=1)
    assert [members.or_404(soon, each.username).user for each in (admin, annotator)] == [admin, annotator]
    assert members.first(soon, "admin").user.date_joined == admin.date_joined
    assert members(admin.date_joined, "admin") == members(soon, "' OR '%s' = '%s") == []
    with pytest.raises(Http404):
        members.or_404(soon, "nobody")
    assert len(builds) == 1


def test_an_update_changes_and_counts_its_own_rows(project, admin, annotator):
    @PreparedUpdate
    def demote(user, steps):
        return Membership.objects.filter(user=user), {"role": F("role") - steps}

    assert [demote(admin.pk, 1), demote(annotator.pk, 0), demote(0, 1)] == [1, 1, 0]
    assert set(Membership.objects.values_list("role", flat=True)) == {Role.EXPERT, Role.ANNOTATOR}


def test_a_sign_in_ends_with_its_session_or_its_account(client, admin):
    def signed_in():
        return client.get("/api/projects/").status_code == 200

    client.force_login(admin)
    assert signed_in()
    client.session.model.objects.update(expire_date=timezone.now())
    assert not signed_in()
    client.force_login(admin)
    User.objects.update(is_active=False)
    assert not signed_in()
