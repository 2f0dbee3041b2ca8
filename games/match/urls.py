from django.urls import path

from games.match import api, views

app_name = "match"
urlpatterns = [
    path("match/<int:session_id>/", views.play_page, name="play"),
    path("projects/<int:project_id>/games/match/", views.setup_page, name="setup"),
    path("api/match/sessions/<int:session_id>/deal/", api.DealHand.as_view(), name="api-deal"),
    path("api/match/queries/<int:query_id>/answer/", api.AnswerQuery.as_view(), name="api-answer"),
    path("api/match/queries/<int:query_id>/picture/", api.QueryPicture.as_view(), name="api-query-picture"),
    path("api/match/cards/<int:card_id>/picture/", api.CardPicture.as_view(), name="api-card-picture"),
]
