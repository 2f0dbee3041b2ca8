from django.urls import path

from annotator.assist import api, region_views, views

VIDEO = "videos/<int:video_id>/"
PROJECT = "projects/<int:project_id>/"
PROPOSALS = "api/ground-truths/<int:ground_truth_id>/proposals/"

app_name = "assist"
urlpatterns = [
    path(f"{VIDEO}preannotate/", views.preannotate, name="preannotate"),
    path(f"{PROJECT}preannotate/", views.preannotate_all, name="preannotate-all"),
    path(f"{PROJECT}preannotate/cancel/", views.cancel_all, name="cancel-all"),
    path(f"{PROJECT}preannotate/automatic/", views.set_automatic, name="automatic"),
    path(f"{VIDEO}ignored-regions/", region_views.regions_page, name="regions"),
    path(f"api/{VIDEO}ignored-regions/", region_views.IgnoredRegionsView.as_view(), name="api-regions"),
    path(f"api/{VIDEO}outline/", api.OutlineView.as_view(), name="api-outline"),
    path(f"api/{VIDEO}propagate/", api.PropagateView.as_view(), name="api-propagate"),
    path(f"api/{VIDEO}refit/", api.RefitView.as_view(), name="api-refit"),
    path(f"api/{VIDEO}preannotate/", api.PreannotateView.as_view(), name="api-preannotate"),
    path(f"api/{PROJECT}preannotate/", api.PreannotateAllView.as_view(), name="api-preannotate-all"),
    path(PROPOSALS, api.ProposalsView.as_view(), name="api-proposals"),
    path(f"{PROPOSALS}rejections/", api.RejectionsView.as_view(), name="api-rejections"),
]
