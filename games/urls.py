from django.urls import path

from games import api, public, views

app_name = "games"
urlpatterns = [
    path("projects/<int:project_id>/games/", views.index, name="index"),
    path("projects/<int:project_id>/games/start/", views.start, name="start"),
    path("projects/<int:project_id>/games/link/", views.change_link, name="change-link"),
    path("projects/<int:project_id>/games/events/", views.new_event, name="new-event"),
    path("games/events/<int:event_id>/", views.event_page, name="event"),
    path("games/events/<int:event_id>/change/", views.change_event, name="change-event"),
    path("games/players/<int:player_id>/name/", views.hide_name, name="hide-name"),
    path("games/sessions/<int:session_id>/leave/", views.leave, name="leave"),
    path("play/<slug:token>/", public.landing, name="landing"),
    path("play/<slug:token>/start/", public.play, name="play"),
    path("play/<slug:token>/next/", public.next_player, name="next-player"),
    path("play/<slug:token>/sign-up/", public.sign_up, name="sign-up"),
    path("play/<slug:token>/sign-in/", public.sign_in, name="sign-in"),
    path("play/<slug:token>/screen/", public.big_screen, name="big-screen"),
    path("api/games/sessions/<int:session_id>/board/", api.SessionBoard.as_view(), name="api-board"),
]
