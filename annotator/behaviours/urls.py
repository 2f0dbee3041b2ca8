from django.urls import include, path

from annotator.behaviours import api, views
from annotator.behaviours.classifiers import views as classifier_views
from annotator.behaviours.events import api as event_api
from annotator.behaviours.events import views as event_views

PROJECT, DATASET = "projects/<int:project_id>/behaviour/", "behaviour-datasets/<int:dataset_id>/"

dataset_patterns = [
    path(PROJECT, views.home, name="home"),
    path(f"{PROJECT}rule/", views.new, name="new"),
    path(f"{PROJECT}presets/", views.edit_presets, name="presets"),
    path(DATASET, views.dataset, name="dataset"),
    path(f"{DATASET}edit/", views.reopen, name="reopen"),
    path(f"{DATASET}delete/", views.delete, name="delete"),
    path(f"{DATASET}export/", views.export, name="export"),
    path(f"{DATASET}download/", views.download, name="download"),
    path(f"api/{PROJECT}count/", api.MatchCount.as_view(), name="api-count"),
    path(f"api/{PROJECT}matches/", api.MatchSamples.as_view(), name="api-matches"),
    path(f"api/{PROJECT}datasets/", api.Datasets.as_view(), name="api-datasets"),
    path(f"api/{PROJECT}presets/", api.ProjectPresets.as_view(), name="api-presets"),
    path(f"api/{DATASET}", api.OneDataset.as_view(), name="api-dataset"),
    path(f"api/{DATASET}excerpts/", api.Excerpts.as_view(), name="api-excerpts"),
]
event_patterns = [
    path("projects/<int:project_id>/behaviour/events/", event_views.review, name="review"),
    path("api/projects/<int:project_id>/events/", event_api.Detections.as_view(), name="api-list"),
    path("api/projects/<int:project_id>/events/tally/", event_api.Tally.as_view(), name="api-tally"),
    path("api/events/<int:event_id>/verdict/", event_api.Verdict.as_view(), name="api-verdict"),
    path(
        "api/ground-truths/<int:ground_truth_id>/events/", event_api.EditorEvents.as_view(), name="api-marked"
    ),
]
classifier_patterns = [
    path("behaviour-datasets/<int:dataset_id>/train/", classifier_views.train, name="train"),
    path("behaviour-datasets/<int:dataset_id>/detect/", classifier_views.detect, name="detect"),
]

urlpatterns = [
    path("", include((dataset_patterns, "behaviours"))),
    path("", include((event_patterns, "events"))),
    path("", include((classifier_patterns, "classifiers"))),
]
