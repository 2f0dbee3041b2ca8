from django.urls import path

from annotator.best.quality import api, views

app_name = "quality"
urlpatterns = [
    path("projects/<int:project_id>/dashboard/", views.project_dashboard, name="dashboard"),
    path("videos/<int:video_id>/dashboard/", views.video_dashboard, name="video"),
    path("projects/<int:project_id>/dashboard/annotators/", views.annotator_quality, name="everyone"),
    path("projects/<int:project_id>/dashboard/me/", views.own_quality, name="own"),
    path(
        "api/projects/<int:project_id>/dashboard/", api.ProjectDashboardView.as_view(), name="api-dashboard"
    ),
    path("api/videos/<int:video_id>/dashboard/", api.VideoDashboardView.as_view(), name="api-video"),
    path("api/projects/<int:project_id>/quality/", api.AnnotatorQualityView.as_view(), name="api-everyone"),
    path("api/projects/<int:project_id>/quality/me/", api.OwnQualityView.as_view(), name="api-own"),
]
