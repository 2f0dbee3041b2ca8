from django.urls import include, path

from annotator.behaviours.api import (
    BehaviourDatasetDetail,
    BehaviourDatasets,
    DatasetExcerpts,
    DetectedEvents,
    EditorEvents,
    EventCounts,
    EventVerdict,
    MatchCount,
    MatchSamples,
    ProjectPresets,
)
from annotator.behaviours.views import (
    behaviour_page,
    dataset_page,
    download_dataset,
    edit_dataset,
    edit_presets,
    new_rule_page,
    remove_dataset,
    review_events,
    start_detection,
    start_export,
    start_training,
)

PROJECT, DATASET = "projects/<int:project_id>/behaviour/", "behaviour-datasets/<int:dataset_id>/"

dataset_patterns = [
    path(PROJECT, behaviour_page, name="home"),
    path(f"{PROJECT}rule/", new_rule_page, name="new"),
    path(f"{PROJECT}presets/", edit_presets, name="presets"),
    path(DATASET, dataset_page, name="dataset"),
    path(f"{DATASET}edit/", edit_dataset, name="reopen"),
    path(f"{DATASET}delete/", remove_dataset, name="delete"),
    path(f"{DATASET}export/", start_export, name="export"),
    path(f"{DATASET}download/", download_dataset, name="download"),
    path(f"api/{PROJECT}count/", MatchCount.as_view(), name="api-count"),
    path(f"api/{PROJECT}matches/", MatchSamples.as_view(), name="api-matches"),
    path(f"api/{PROJECT}datasets/", BehaviourDatasets.as_view(), name="api-datasets"),
    path(f"api/{PROJECT}presets/", ProjectPresets.as_view(), name="api-presets"),
    path(f"api/{DATASET}", BehaviourDatasetDetail.as_view(), name="api-dataset"),
    path(f"api/{DATASET}excerpts/", DatasetExcerpts.as_view(), name="api-excerpts"),
]
event_patterns = [
    path("projects/<int:project_id>/behaviour/events/", review_events, name="review"),
    path("api/projects/<int:project_id>/events/", DetectedEvents.as_view(), name="api-list"),
    path("api/projects/<int:project_id>/events/tally/", EventCounts.as_view(), name="api-tally"),
    path("api/events/<int:event_id>/verdict/", EventVerdict.as_view(), name="api-verdict"),
    path("api/ground-truths/<int:ground_truth_id>/events/", EditorEvents.as_view(), name="api-marked"),
]
classifier_patterns = [
    path("behaviour-datasets/<int:dataset_id>/train/", start_training, name="train"),
    path("behaviour-datasets/<int:dataset_id>/detect/", start_detection, name="detect"),
]

urlpatterns = [
    path("", include((dataset_patterns, "behaviours"))),
    path("", include((event_patterns, "events"))),
    path("", include((classifier_patterns, "classifiers"))),
]
