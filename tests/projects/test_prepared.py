from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from annotator.projects import writing
from annotator.projects.models import Membership, Role, Taxon, User
from annotator.projects.prepared import LONGEST_LIST, PreparedQuery, PreparedUpdate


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


@pytest.mark.parametrize("padding", [0, 1, LONGEST_LIST])
def test_a_list_of_any_length_finds_what_django_finds(project, admin, annotator, expert, padding):
    def build(ids, name):
        rows = User.objects.filter(pk__in=ids).order_by("pk").values_list("username", flat=True)
        return rows if name is None else rows.exclude(username=name)

    names = PreparedQuery(build)
    for ids in ([], [admin.pk], [expert.pk, annotator.pk], [admin.pk, expert.pk]):
        for name in (None, admin.username):
            padded = [*ids, *range(-padding, 0)]
            assert names(padded, name) == list(build(padded, name))


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows.values("role", "user__date_joined"),
        lambda rows: rows.values_list("role", "user__is_active"),
        lambda rows: rows.values_list("role", "user__username", named=True),
        lambda rows: rows.filter(user__username__startswith="ad").annotate(twice=F("role") * 2),
    ],
)
def test_rows_come_in_the_shape_that_django_gives(project, admin, shape):
    def build(user):
        return shape(Membership.objects.filter(user=user))

    (row,), (expected,) = PreparedQuery(build)(admin.pk), build(admin.pk)
    assert (row, getattr(row, "twice", None)) == (expected, getattr(expected, "twice", None))


def test_a_query_works_after_the_transaction_of_its_first_call_is_undone(admin):
    find = PreparedQuery(lambda pk: User.objects.filter(pk=pk))
    with transaction.atomic():
        find(admin.pk)
        transaction.set_rollback(True)
    assert find(admin.pk) == [admin]


def test_plain_writes_store_what_saving_would(project):
    Taxon.objects.all().delete()
    names = [f"it's %s {n}" for n in range(1200)]
    writing.insert([Taxon(project=project, name=name, synonyms=[name]) for name in names])
    assert list(Taxon.objects.order_by("pk").values_list("name", "synonyms")) == [(n, [n]) for n in names]
    row = Taxon.objects.get(name=names[7])
    row.aphia_id, row.name = 5000, "unsaved"
    writing.update(row, "aphia_id")
    assert Taxon.objects.get(aphia_id=5000).name == names[7]
    writing.update(row)
    assert Taxon.objects.get(name="unsaved") == row
