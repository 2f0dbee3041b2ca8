from django.urls import path

from games import api

app_name = "games"
urlpatterns = [
    path("api/games/sessions/<int:session_id>/board/", api.SessionBoard.as_view(), name="api-board"),
]
