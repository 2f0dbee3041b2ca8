from django.urls import path

from annotator.groundtruth import api, views

ONE = "ground-truths/<int:ground_truth_id>/"

app_name = "groundtruth"
urlpatterns = [
    path("videos/<int:video_id>/annotate/", views.start, name="start"),
    path(ONE, views.edit, name="edit"),
    path(f"{ONE}share/", views.share, name="share"),
    path(f"{ONE}fork/", views.fork, name="fork"),
    path(f"{ONE}delete/", views.delete, name="delete"),
    path("api/videos/<int:video_id>/ground-truths/", api.GroundTruths.as_view(), name="api-list"),
    path(f"api/{ONE}", api.OneGroundTruth.as_view(), name="api-one"),
    path(f"api/{ONE}tracks/", api.Tracks.as_view(), name="api-tracks"),
    path(f"api/{ONE}objects/", api.Objects.as_view(), name="api-objects"),
    path(f"api/{ONE}edits/", api.Edits.as_view(), name="api-edits"),
    path(f"api/{ONE}submit/", api.Submit.as_view(), name="api-submit"),
    path(f"api/{ONE}share/", api.Share.as_view(), name="api-share"),
    path(f"api/{ONE}fork/", api.Fork.as_view(), name="api-fork"),
]
