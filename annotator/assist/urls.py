from django.urls import path

from annotator.assist import api

VIDEO = "videos/<int:video_id>/"
PROJECT = "projects/<int:project_id>/"
PROPOSALS = "api/ground-truths/<int:ground_truth_id>/proposals/"

app_name = "assist"
urlpatterns = [
    path(f"api/{VIDEO}outline/", api.Outline.as_view(), name="api-outline"),
    path(f"api/{VIDEO}propagate/", api.Propagate.as_view(), name="api-propagate"),
    path(f"api/{VIDEO}refit/", api.Refit.as_view(), name="api-refit"),
    path(f"api/{VIDEO}preannotate/", api.Preannotate.as_view(), name="api-preannotate"),
    path(f"api/{PROJECT}preannotate/", api.PreannotateAll.as_view(), name="api-preannotate-all"),
    path(PROPOSALS, api.Proposals.as_view(), name="api-proposals"),
    path(f"{PROPOSALS}rejections/", api.Rejections.as_view(), name="api-rejections"),
]
