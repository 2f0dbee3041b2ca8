from django.urls import path

from annotator.assist import api, views

VIDEO = "videos/<int:video_id>/"
PROJECT = "projects/<int:project_id>/"
PROPOSALS = "api/ground-truths/<int:ground_truth_id>/proposals/"

app_name = "assist"
urlpatterns = [
    path(f"{VIDEO}preannotate/", views.preannotate, name="preannotate"),
    path(f"{PROJECT}preannotate/", views.preannotate_all, name="preannotate-all"),
    path(f"{PROJECT}preannotate/cancel/", views.cancel_all, name="cancel-all"),
    path(f"{PROJECT}preannotate/automatic/", views.automatic, name="automatic"),
    path(f"api/{VIDEO}outline/", api.Outline.as_view(), name="api-outline"),
    path(f"api/{VIDEO}propagate/", api.Propagate.as_view(), name="api-propagate"),
    path(f"api/{VIDEO}refit/", api.Refit.as_view(), name="api-refit"),
    path(f"api/{VIDEO}preannotate/", api.Preannotate.as_view(), name="api-preannotate"),
    path(f"api/{PROJECT}preannotate/", api.PreannotateAll.as_view(), name="api-preannotate-all"),
    path(PROPOSALS, api.Proposals.as_view(), name="api-proposals"),
    path(f"{PROPOSALS}rejections/", api.Rejections.as_view(), name="api-rejections"),
]
