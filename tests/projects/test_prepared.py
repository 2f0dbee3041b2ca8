from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from annotator.jobs.models import Job
from annotator.projects import writing
from annotator.projects.accounts import sessions
from annotator.projects.models import Membership, Project, Role, Taxon, User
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
@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "in another process"])
def test_a_sign_in_ends_at_once_with_its_session_account_or_password(client, admin, end, elsewhere):
    client.force_login(admin)
    if elsewhere:
        sessions._verified.clear()
    for _ in range(2):
        response = client.get("/api/projects/")
        assert response.status_code == 200 and "Cookie" in response["Vary"]
    end(client)
    assert client.get("/api/projects/").status_code == 401


def test_related_rows_come_with_their_row_and_can_be_saved(project, admin, django_assert_num_queries):
    jobs = [project.jobs.create(kind="any", input={"n": 1}, created_by=user) for user in (admin, None)]
    find = PreparedQuery(lambda pk: Job.objects.filter(pk=pk).select_related("project", "created_by"))
    with django_assert_num_queries(2):
        mine, nobodys = (find.first(each.pk) for each in jobs)
        assert (mine.created_by.username, nobodys.created_by) == (admin.username, None)
        assert (mine.project.name, mine.input, mine.created_at) == (
            project.name,
            {"n": 1},
            jobs[0].created_at,
        )
    mine.project.name = "Renamed"
    mine.project.save()
    assert list(Project.objects.values_list("name", flat=True)) == ["Renamed"]


def test_a_column_that_was_left_out_is_fetched_when_it_is_read(admin):
    found = PreparedQuery(lambda pk: User.objects.filter(pk=pk).only("is_active")).first(admin.pk)
    assert "username" in found.get_deferred_fields() and found.username == admin.username


def test_a_failed_write_raises_djangos_error_and_a_spoilt_transaction_takes_no_more(project):
    with pytest.raises(IntegrityError), transaction.atomic():
        writing.insert([Taxon(project=project, name="Twin") for _ in range(2)])
    with transaction.atomic():
        transaction.set_rollback(True)
        with pytest.raises(transaction.TransactionManagementError):
            writing.insert([Taxon(project=project, name="Twin")])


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
