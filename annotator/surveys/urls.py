from django.urls import path

from annotator.surveys import editing, views

app_name = "surveys"
urlpatterns = [
    path("projects/<int:project_id>/survey/", views.table, name="table"),
    path("projects/<int:project_id>/survey/plots/", views.charts, name="plots"),
    path("projects/<int:project_id>/survey/darwin-core/", editing.publish, name="publish"),
    path("deployments/<int:deployment_id>/survey/", views.deployment_page, name="deployment"),
    path("deployments/<int:deployment_id>/period/", editing.period, name="period"),
    path("videos/<int:video_id>/survey/", views.video_page, name="video"),
]
