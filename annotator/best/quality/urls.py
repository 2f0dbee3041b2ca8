from django.urls import path

from annotator.best.quality import views

app_name = "quality"
urlpatterns = [
    path("projects/<int:project_id>/dashboard/", views.project_dashboard, name="dashboard"),
    path("videos/<int:video_id>/dashboard/", views.video_dashboard, name="video"),
]
