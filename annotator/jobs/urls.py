from django.urls import path

from annotator.jobs import api, views

app_name = "jobs"
urlpatterns = [
    path("projects/<int:project_id>/jobs/", views.job_list, name="list"),
    path("jobs/<int:job_id>/act/", views.job_action, name="act"),
    path("api/projects/<int:project_id>/jobs/", api.JobListView.as_view(), name="api-jobs"),
    path("api/jobs/<int:job_id>/", api.JobDetailView.as_view(), name="api-job"),
]
