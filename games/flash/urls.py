from django.urls import path

from games.flash import api, views

app_name = "flash"
urlpatterns = [
    path("flash/<int:session_id>/", views.play, name="play"),
    path("projects/<int:project_id>/games/flash/", views.setup, name="setup"),
    path("projects/<int:project_id>/games/flash/players/", views.quality, name="players"),
    path("api/flash/sessions/<int:session_id>/", api.State.as_view(), name="api-state"),
    path("api/flash/sessions/<int:session_id>/news/", api.News.as_view(), name="api-news"),
    path("api/flash/sessions/<int:session_id>/attempts/", api.Attempts.as_view(), name="api-attempts"),
    path("api/flash/segments/<int:segment_id>/pictures/", api.Pictures.as_view(), name="api-pictures"),
    path("api/flash/attempts/<int:attempt_id>/start/", api.Start.as_view(), name="api-start"),
    path("api/flash/attempts/<int:attempt_id>/tick/", api.Tick.as_view(), name="api-tick"),
    path("api/flash/attempts/<int:attempt_id>/pause/", api.Pause.as_view(), name="api-pause"),
    path("api/flash/attempts/<int:attempt_id>/end/", api.End.as_view(), name="api-end"),
    path("api/flash/attempts/<int:attempt_id>/clicks/", api.Clicks.as_view(), name="api-clicks"),
]
