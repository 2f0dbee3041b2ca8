from django.urls import path

from annotator.evaluation import views

app_name = "evaluation"
urlpatterns = [
    path("projects/<int:project_id>/evaluations/", views.index, name="index"),
    path("videos/<int:video_id>/evaluate/", views.score_ground_truth, name="score-ground-truth"),
    path("evaluations/<int:evaluation_id>/", views.detail, name="detail"),
    path("evaluations/<int:evaluation_id>/scores.json", views.download_json, name="json"),
    path("evaluations/<int:evaluation_id>/scores.csv", views.download_csv, name="csv"),
    path("evaluations/<int:evaluation_id>/delete/", views.delete, name="delete"),
    path("evaluations/<int:evaluation_id>/errors/", views.error_list, name="errors"),
    path("evaluations/<int:evaluation_id>/errors/<int:mistake_id>/", views.error_detail, name="error"),
]
