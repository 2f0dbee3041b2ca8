from django.urls import path

from annotator.best.quality import api, views

app_name = "quality"
urlpatterns = [
    path("projects/<int:project_id>/dashboard/", views.project_dashboard, name="dashboard"),
    path("videos/<int:video_id>/dashboard/", views.video_dashboard, name="video"),
    path("projects/<int:project_id>/dashboard/annotators/", views.everyone, name="everyone"),
    path("projects/<int:project_id>/dashboard/me/", views.own, name="own"),
    path("api/projects/<int:project_id>/dashboard/", api.ProjectDashboard.as_view(), name="api-dashboard"),
    path("api/videos/<int:video_id>/dashboard/", api.VideoDashboard.as_view(), name="api-video"),
    path("api/projects/<int:project_id>/quality/", api.Everyone.as_view(), name="api-everyone"),
    path("api/projects/<int:project_id>/quality/me/", api.Own.as_view(), name="api-own"),
]
