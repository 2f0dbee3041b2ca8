from django.urls import path

from annotator.groundtruth import api, editor_api, views

GROUND_TRUTH = "ground-truths/<int:ground_truth_id>/"

app_name = "groundtruth"
urlpatterns = [
    path("videos/<int:video_id>/annotate/", views.start_annotating, name="start"),
    path(GROUND_TRUTH, views.editor_page, name="edit"),
    path(f"{GROUND_TRUTH}share/", views.ground_truth_share, name="share"),
    path(f"{GROUND_TRUTH}fork/", views.ground_truth_fork, name="fork"),
    path(f"{GROUND_TRUTH}delete/", views.ground_truth_delete, name="delete"),
    path("api/videos/<int:video_id>/ground-truths/", api.GroundTruthListView.as_view(), name="api-list"),
    path(f"api/{GROUND_TRUTH}", api.GroundTruthDetailView.as_view(), name="api-one"),
    path(f"api/{GROUND_TRUTH}tracks/", api.GroundTruthTracksView.as_view(), name="api-tracks"),
    path(f"api/{GROUND_TRUTH}objects/", api.GroundTruthObjectsView.as_view(), name="api-objects"),
    path(f"api/{GROUND_TRUTH}editor/", editor_api.EditorPropsView.as_view(), name="api-editor"),
    path(f"api/{GROUND_TRUTH}rest-of-samples/", editor_api.RestOfSamplesView.as_view(), name="api-rest"),
    path(f"api/{GROUND_TRUTH}edits/", api.GroundTruthEditsView.as_view(), name="api-edits"),
    path(f"api/{GROUND_TRUTH}submit/", api.SubmitGroundTruthView.as_view(), name="api-submit"),
    path(f"api/{GROUND_TRUTH}share/", api.ShareGroundTruthView.as_view(), name="api-share"),
    path(f"api/{GROUND_TRUTH}fork/", api.ForkGroundTruthView.as_view(), name="api-fork"),
]
