from django.urls import include, path

from annotator.behaviours.api import Datasets, Excerpts, MatchCount, MatchSamples, OneDataset, ProjectPresets
from annotator.behaviours.classifiers.views import detect, train
from annotator.behaviours.events.api import Detections, EditorEvents, Tally, Verdict
from annotator.behaviours.events.views import review
from annotator.behaviours.views import dataset, delete, download, edit_presets, export, home, new, reopen

PROJECT, DATASET = "projects/<int:project_id>/behaviour/", "behaviour-datasets/<int:dataset_id>/"

dataset_patterns = [
    path(PROJECT, home, name="home"),
    path(f"{PROJECT}rule/", new, name="new"),
    path(f"{PROJECT}presets/", edit_presets, name="presets"),
    path(DATASET, dataset, name="dataset"),
    path(f"{DATASET}edit/", reopen, name="reopen"),
    path(f"{DATASET}delete/", delete, name="delete"),
    path(f"{DATASET}export/", export, name="export"),
    path(f"{DATASET}download/", download, name="download"),
    path(f"api/{PROJECT}count/", MatchCount.as_view(), name="api-count"),
    path(f"api/{PROJECT}matches/", MatchSamples.as_view(), name="api-matches"),
    path(f"api/{PROJECT}datasets/", Datasets.as_view(), name="api-datasets"),
    path(f"api/{PROJECT}presets/", ProjectPresets.as_view(), name="api-presets"),
    path(f"api/{DATASET}", OneDataset.as_view(), name="api-dataset"),
    path(f"api/{DATASET}excerpts/", Excerpts.as_view(), name="api-excerpts"),
]
event_patterns = [
    path("projects/<int:project_id>/behaviour/events/", review, name="review"),
    path("api/projects/<int:project_id>/events/", Detections.as_view(), name="api-list"),
    path("api/projects/<int:project_id>/events/tally/", Tally.as_view(), name="api-tally"),
    path("api/events/<int:event_id>/verdict/", Verdict.as_view(), name="api-verdict"),
    path("api/ground-truths/<int:ground_truth_id>/events/", EditorEvents.as_view(), name="api-marked"),
]
classifier_patterns = [
    path("behaviour-datasets/<int:dataset_id>/train/", train, name="train"),
    path("behaviour-datasets/<int:dataset_id>/detect/", detect, name="detect"),
]

urlpatterns = [
    path("", include((dataset_patterns, "behaviours"))),
    path("", include((event_patterns, "events"))),
    path("", include((classifier_patterns, "classifiers"))),
]
