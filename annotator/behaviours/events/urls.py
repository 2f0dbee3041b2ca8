from django.urls import path

from annotator.behaviours.events import api, views

app_name = "events"
urlpatterns = [
    path("projects/<int:project_id>/behaviour/events/", views.review, name="review"),
    path("api/projects/<int:project_id>/events/", api.Detections.as_view(), name="api-list"),
    path("api/projects/<int:project_id>/events/tally/", api.Tally.as_view(), name="api-tally"),
    path("api/events/<int:event_id>/verdict/", api.Verdict.as_view(), name="api-verdict"),
    path("api/ground-truths/<int:ground_truth_id>/events/", api.EditorEvents.as_view(), name="api-marked"),
]
