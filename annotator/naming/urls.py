from django.urls import path

from annotator.naming import api

SUGGESTIONS = "api/ground-truths/<int:ground_truth_id>/name-suggestions/"

app_name = "naming"
urlpatterns = [
    path(SUGGESTIONS, api.SuggestionsView.as_view(), name="api-suggestions"),
    path(f"{SUGGESTIONS}prepare/", api.PrepareView.as_view(), name="api-prepare"),
]
