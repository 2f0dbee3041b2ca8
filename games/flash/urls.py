from django.urls import path

from games.flash import api, views

app_name = "flash"
urlpatterns = [
    path("flash/<int:session_id>/", views.play_page, name="play"),
    path("projects/<int:project_id>/games/flash/", views.setup_page, name="setup"),
    path("projects/<int:project_id>/games/flash/players/", views.players_page, name="players"),
    path("api/flash/sessions/<int:session_id>/", api.FlashState.as_view(), name="api-state"),
    path("api/flash/sessions/<int:session_id>/news/", api.FlashNews.as_view(), name="api-news"),
    path("api/flash/sessions/<int:session_id>/attempts/", api.DealAttempt.as_view(), name="api-attempts"),
    path("api/flash/segments/<int:segment_id>/pictures/", api.SegmentPictures.as_view(), name="api-pictures"),
    path("api/flash/attempts/<int:attempt_id>/start/", api.StartAttempt.as_view(), name="api-start"),
    path("api/flash/attempts/<int:attempt_id>/tick/", api.TickAttempt.as_view(), name="api-tick"),
    path("api/flash/attempts/<int:attempt_id>/pause/", api.PauseAttempt.as_view(), name="api-pause"),
    path("api/flash/attempts/<int:attempt_id>/end/", api.EndAttempt.as_view(), name="api-end"),
    path("api/flash/attempts/<int:attempt_id>/clicks/", api.AttemptClicks.as_view(), name="api-clicks"),
]
