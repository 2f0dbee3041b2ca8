import pytest
from django.db import connection
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotator.common.charts import confusion_matrix
from annotator.projects.models import User
from annotator.species.agreement import read_agreement_votes
from annotator.species.labels import create_label, label_for_taxon, resolve_typed_name
from annotator.species.models import Vote, VoteAnswer, VoteSource
from annotator.species.votes import cast_votes
from tests.species.shoals import BUTTERFLY, CHROMIS, CLOWN, DAMSEL, shoal, species

TRUTH = [CHROMIS, CHROMIS, DAMSEL, DAMSEL, BUTTERFLY, BUTTERFLY, CLOWN, CLOWN]
MUDDLED = [CHROMIS, DAMSEL, DAMSEL, CHROMIS, BUTTERFLY, BUTTERFLY, CLOWN, CLOWN]
WRONG = TRUTH[2:] + TRUTH[:2]


@pytest.fixture
def labels(project):
    return species(project)


@pytest.fixture
def say(project, labels):
    crops = shoal(project, len(TRUTH))

    def say(username, names, source=VoteSource.GAME, screen="", **fields):
        user = User.objects.get_or_create(username=username, is_simulated=True)[0]
        votes = [
            Vote(
                crop=c,
                label=labels.get(n),
                answer=VoteAnswer.IS if n else VoteAnswer.NONE,
                source=source,
                **fields,
            )
            for c, n in zip(crops, names, strict=False)
        ]
        cast_votes(user, votes, screen or f"{source}-{Vote.objects.count()}")
        return user

    return say


@pytest.fixture
def page(project, client, expert):
    client.force_login(expert)
    return lambda **query: client.get(reverse("agreement:page", args=[project.pk]), query)


def test_each_part_says_what_it_lacks(page):
    text = page().text
    assert text.count("This needs") == 5
    assert text.count("No such answers yet") == 3
    assert page().context["found"].simulated is False


def test_kappa_among_experts_at_both_levels(say, page):
    (
        say("one", TRUTH, VoteSource.EXPERT),
        say("two", MUDDLED, VoteSource.EXPERT),
        say("two", WRONG, VoteSource.INHERITED),
    )
    response = page()
    (pair,) = response.context["among"]
    assert (pair.first, pair.second, pair.images) == ("one (simulated)", "two (simulated)", 8)
    assert pair.species.mean == pytest.approx((6 / 8 - 1 / 4) / (1 - 1 / 4))
    assert pair.family.mean == 1
    assert "include simulated people" in response.text


def test_kept_figures_follow_votes_names_and_the_species_list(project, say, page):
    say("one", TRUTH, VoteSource.EXPERT), say("two", TRUTH, VoteSource.EXPERT, "sheet")
    first = page().context["among"]
    assert page().context["among"] is first
    say("two", MUDDLED, VoteSource.EXPERT, "sheet")
    assert page().context["among"][0].species.mean < first[0].species.mean
    assert page().context["among"][0].family.mean == 1
    project.taxa.filter(name=DAMSEL).update(family="Otheridae")
    assert page().context["among"][0].family.mean < 1
    User.objects.filter(username="two").update(username="second")
    assert page().context["among"][0].second == "second (simulated)"


def test_one_species_throughout_has_no_kappa(say, page):
    say("one", [CLOWN] * 8, VoteSource.EXPERT), say("two", [CLOWN] * 8, VoteSource.EXPERT)
    assert "Needs images of two species" in page().text


def test_doubtful_crops_do_not_count_among_experts(project, say, page, expert):
    say("one", TRUTH, VoteSource.EXPERT)
    say("two", WRONG, VoteSource.EXPERT, project.sheets.create(expert=expert, pile="doubtful").vote_key)
    assert page().context["among"] == []


def test_a_genus_stands_for_its_species(project, say, labels):
    labels["genus"] = label_for_taxon(resolve_typed_name(project, "Chromis"))
    say("one", ["genus"], VoteSource.EXPERT)
    found = read_agreement_votes(project)
    (allowed,) = found.experts["one (simulated)"].values()
    assert [found.taxonomy.names[each] for each in allowed] == [CHROMIS, DAMSEL]


def test_the_majority_mends_a_players_slips(project, say, page, labels):
    labels["unnamed"] = create_label(project, None)
    say("one", TRUTH, VoteSource.EXPERT), say("one", WRONG, VoteSource.CLEANING)
    say("cleaner", [*MUDDLED[:7], "unnamed"], VoteSource.CLEANING)
    for player, names in enumerate([TRUTH, TRUTH, MUDDLED, [None] * 8]):
        say(f"player-{player}", names, mode="present")
    context = page(crowd="Cleaners").context
    random, majority, cleaners = context["against"]
    assert (majority.species.mean, cleaners.images, context["found"].unnamed) == (1, 7, 1)
    assert 0.8 < random.species.mean < 1
    assert [scores for _, scores in context["rankings"]] == [
        pytest.approx([22 / 24, 22 / 24, 1, 1]),
        pytest.approx([1, 1, 1, 1]),
    ]
    assert context["confusion"][CHROMIS, DAMSEL] == context["confusion"][CHROMIS, CHROMIS] == 1
    assert page(crowd="Cleaners", level="family").context["confusion"]["Pomacentridae", "Pomacentridae"] == 5


def test_modes_are_compared_for_new_and_returning_players(say, page, labels):
    say("one", TRUTH, VoteSource.EXPERT)
    say("old", TRUTH, mode="present"), say("old", TRUTH, mode="removed"), say("new", WRONG, mode="removed")
    say("shy", [None] * 8, mode="removed", candidates=[labels[CLOWN].pk])
    context = page().context
    new, returning, first = context["modes"]
    assert new.rows[0][1][0] == first.rows[0][1][0] == (1, 0, 8, pytest.approx(2 / 2**8))
    assert "does worse" in new.verdict
    assert "No clear difference" in returning.verdict
    assert context["others"] == [("was missing", 1, 6), ("was there", 1, 2)]


def test_savings_are_against_two_clicks_an_image(project, say, page, expert):
    done = {"answered_at": timezone.now(), "clicks": 4, "seconds": 14.6}
    project.cleaning_screens.create(user=expert, crops=[], settled=bytes(8 * 50), **done)
    say("one", TRUTH, VoteSource.EXPERT, project.sheets.create(expert=expert, **done).vote_key)
    saved = [(each.clicks_saved, each.time_saved) for each in page().context["savings"]]
    assert saved == [pytest.approx((0.96, 0.96)), pytest.approx((0.75, 0.75))]


def test_queries_do_not_grow_with_people(say, page):
    def queries(name):
        say(f"expert-{name}", TRUTH, VoteSource.EXPERT), say(name, MUDDLED, mode="present")
        with CaptureQueriesContext(connection) as made:
            page()
        return len(made)

    assert queries("first") == queries("second")


def test_a_confusion_matrix_accounts_for_names_that_it_does_not_draw():
    counts = {("a", "a"): 6, ("a", "<b>"): 1, ("a", "z"): 3, ("<b>", "<b>"): 2, ("c", "a"): 1}
    chart = confusion_matrix(counts, title="", rows="", columns="", most=2)
    assert (chart["names"], chart["left_out"]) == (["a", "<b>"], 1)
    first = chart["body"][0]
    assert ([cell.count for cell in first.cells], first.elsewhere, first.share_right) == ([6, 1], 3, 0.6)
    drawn = Template('{% confusion_matrix counts title="T" rows="R" columns="C" %}')
    assert "<b>" not in drawn.render(Context({"counts": counts}))
