from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from annotator.core.challenges.faults import MAX_FAULTS, FileRefused
from annotator.core.challenges.ranked import (
    TruthQuery,
    average_precision,
    read_ranked_run,
    read_truth_table,
    score_birds,
    score_plants,
)
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes

OAK, ASH, ELM = SPECIES = ["Quercus robur", "Fraxinus excelsior", "Ulmus minor"]


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "t.csv").write_text(text)
        return SourceFile("t.csv", tmp_path / "t.csv")

    return write


def faults(read):
    with pytest.raises(FileRefused) as refusal:
        read()
    return [line.removeprefix("t.csv, ") for line in refusal.value.lines]


def test_plants_weigh_each_author_alike():
    truth = [
        TruthQuery("1", OAK, "busy"),
        TruthQuery("2", OAK, "busy"),
        TruthQuery("3", OAK, "busy"),
        TruthQuery("4", ELM, "rare"),
    ]
    run = {"1": [OAK], "2": [ASH, OAK], "3": [ASH], "4": [OAK, ASH, ELM]}
    assert score_plants(truth, run) == {"mrr": pytest.approx(((1 + 1 / 2 + 0) / 3 + 1 / 3) / 2)}


def test_birds_are_scored_with_and_without_the_background():
    truth = [TruthQuery("1", "a", background=["b", "z"]), TruthQuery("unanswered", "a")]
    assert score_birds(truth, {"1": ["b", "c", "a"]}) == pytest.approx(
        {"map": 1 / 3 / 2, "map_background": (1 + 2 / 3 + 0) / 3 / 2}
    )


@given(st.permutations("abcdef"), st.sets(st.sampled_from("abcdef"), min_size=1))
def test_average_precision_agrees_with_scikit_learn(ranked, true):
    theirs = average_precision_score([name in true for name in ranked], range(6, 0, -1))
    assert average_precision(ranked, true) == pytest.approx(theirs)


@pytest.mark.parametrize(
    "text",
    [
        f"query,species,score\nq1,{ASH},0.2\nq1,{OAK},0.7\n",
        f"My run\n\nSpecies;Query;Probability\nfraxinus_excelsior;Q1;0,200\n{OAK};q1;0,700\n",
        f"ObservationId\tClassId\trank\nq1\t{ASH}\t10\nq1\tQuercus robur\t2\n",
        f"q1;{ASH};2;0.5\nq1;{OAK};1;0.5\n",
        f"q1,Fraxinus excelsoir,2e-1\nq1,{OAK},1\n",
        f"query,species,score\nq1,{OAK},0.5\nq1,{ASH},0.5\n",
        f"query,species\nq1,{OAK}\nq1,{ASH}\n",
    ],
)
def test_a_run_reads_the_same_however_it_is_written(file, text):
    notes = Notes()
    assert read_ranked_run(file(text), ["q1", "q2"], SPECIES, notes) == {"q1": [OAK, ASH]}
    assert notes.lines() == ["A query with no list scores 0 (1 list)."]


def test_a_spreadsheets_whole_numbers_are_the_same_ids_and_ranks(file):
    text = f"query,species,rank\n12.0,{ASH},2.0\n12,{OAK},1.0\n"
    assert read_ranked_run(file(text), ["12"], SPECIES, Notes()) == {"12": [OAK, ASH]}


def test_every_fault_in_a_run_is_given_by_line(file):
    text = f"q9,{OAK},0.5\nq1,{OAK},0.5\n\nq1,{OAK},0.4\nq1,Pinus,0.3\nq1,{ASH},2\nq1,{ELM},high\nq1,{ELM}\n"
    assert faults(lambda: read_ranked_run(file(text), ["q1"], SPECIES, Notes())) == [
        "line 1: 'q9' is not in queries.csv",
        f"line 4: {OAK} is listed twice for 'q1'",
        "line 5: 'Pinus' is not in species.csv",
        "line 6: the score is 2, and must be from 0 to 1; head a column of ranks 'rank'",
        "line 7: the score is 'high', which is not a number such as 12 or 12.5",
        "line 8: this row does not have 3 cells, as the first has",
    ]


@pytest.mark.parametrize(
    ("text", "cause"), [("", "empty"), ("query,species\n", "no rows"), ("<video/>", "expected a header")]
)
def test_a_run_with_no_lists_is_refused(file, text, cause):
    assert cause in faults(lambda: read_ranked_run(file(text), ["q1"], SPECIES, Notes()))[0]


def test_the_check_stops_after_many_faults(file):
    text = "query,species\n" + "q9,x\n" * 1000
    assert len(faults(lambda: read_ranked_run(file(text), ["q1"], SPECIES, Notes()))) == MAX_FAULTS + 1


def truth(source, birds, seed=0):
    return read_truth_table(source, birds=birds, share=1 / 3, random=Random(seed))


def test_a_plant_is_one_query_however_many_images_it_has(file):
    text = (
        f"Observation,Image,Species,Author,Set\n2,b.jpg,{OAK},A,Test\n"
        f"2,a.jpg,quercus robur,a,test\n1,c.jpg,{OAK},B,train"
    )
    assert truth(file(text), birds=False) == [
        TruthQuery("1", OAK, "B", [], ["c.jpg"], False),
        TruthQuery("2", OAK, "A", [], ["a.jpg", "b.jpg"], True),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_one_persons_recordings_of_a_species_on_a_day_stay_together(file, seed):
    rows = [f"{day}{hour},wren,tit; owl,a,2015-05-0{day} {hour}:00" for day in "123" for hour in "678"]
    queries = truth(file("\n".join(["recording,species,background,author,date", *rows])), True, seed)
    tested = [query.name[0] for query in queries if query.in_test]
    assert (len(tested), len(set(tested)), queries[0].background) == (3, 1, ["owl", "tit"])


def test_a_truth_table_that_contradicts_itself_is_refused_by_line(file):
    text = (
        "recording,species,author,date,set\n1,wren,a,1 May,train\n2,wren,a,1 May,test\n"
        "1,owl,a,1 May,train\n3,,a,1 May,test\n4,owl,a,1 May,val\n"
    )
    assert faults(lambda: truth(file(text), birds=True)) == [
        "line 3: line 2 is the same observation, and is in the other set",
        "line 4: line 2 gives recording '1' another species or author",
        "line 5: the species is empty or too long",
        "line 6: the set is 'val', and must be train or test",
    ]


def test_a_truth_table_needs_something_to_test_on(file):
    with pytest.raises(InputError, match="nothing is left to test on"):
        truth(file("recording,species\n1,wren\n2,owl\n"), birds=True)
