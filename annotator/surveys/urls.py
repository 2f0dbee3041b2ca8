from django.urls import path

from annotator.surveys import api, views

app_name = "surveys"
urlpatterns = [
    path("projects/<int:project_id>/survey/", views.table_page, name="table"),
    path("projects/<int:project_id>/survey/plots/", views.plots_page, name="plots"),
    path("projects/<int:project_id>/survey/darwin-core/", views.publish_page, name="publish"),
    path("deployments/<int:deployment_id>/survey/", views.deployment_page, name="deployment"),
    path("deployments/<int:deployment_id>/period/", views.period_page, name="period"),
    path("videos/<int:video_id>/survey/", views.video_page, name="video"),
    path("api/videos/<int:video_id>/periods/", api.VideoPeriodsView.as_view(), name="api-periods"),
]
