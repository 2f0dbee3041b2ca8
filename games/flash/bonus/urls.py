from django.urls import path

from games.flash.bonus import api, views

app_name = "bonus"
API = "api/flash/sessions/<int:session_id>/bonus"
urlpatterns = [
    path(f"{API}/follow/", api.DealFollow.as_view(), name="api-follow"),
    path(f"{API}/follow/answer/", api.AnswerFollow.as_view(), name="api-follow-answer"),
    path(f"{API}/match/", api.DealMatch.as_view(), name="api-match"),
    path(f"{API}/match/answer/", api.AnswerMatch.as_view(), name="api-match-answer"),
    path("projects/<int:project_id>/games/flash/votes.csv", views.download_votes, name="votes"),
]
