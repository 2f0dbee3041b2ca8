from django.urls import path

from annotator.evaluation import error_views, views

app_name = "evaluation"
urlpatterns = [
    path("projects/<int:project_id>/evaluations/", views.index, name="index"),
    path("videos/<int:video_id>/evaluate/", views.score_ground_truth, name="score-ground-truth"),
    path("evaluations/<int:evaluation_id>/", views.detail, name="detail"),
    path("evaluations/<int:evaluation_id>/scores.json", views.as_json, name="json"),
    path("evaluations/<int:evaluation_id>/scores.csv", views.as_csv, name="csv"),
    path("evaluations/<int:evaluation_id>/delete/", views.delete, name="delete"),
    path("evaluations/<int:evaluation_id>/errors/", error_views.errors, name="errors"),
    path("evaluations/<int:evaluation_id>/errors/<int:mistake_id>/", error_views.error, name="error"),
]
