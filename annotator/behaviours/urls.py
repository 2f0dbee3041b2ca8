from django.urls import path

from annotator.behaviours import api, views

PROJECT, DATASET = "projects/<int:project_id>/behaviour/", "behaviour-datasets/<int:dataset_id>/"

app_name = "behaviours"
urlpatterns = [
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
