from django.urls import path

from games import api, views

app_name = "games"
urlpatterns = [
    path("projects/<int:project_id>/games/", views.games_page, name="index"),
    path("projects/<int:project_id>/games/start/", views.start_as_member, name="start"),
    path("projects/<int:project_id>/games/link/", views.change_link, name="change-link"),
    path("projects/<int:project_id>/games/events/", views.new_event, name="new-event"),
    path("games/events/<int:event_id>/", views.event_page, name="event"),
    path("games/events/<int:event_id>/change/", views.change_event, name="change-event"),
    path("games/players/<int:player_id>/name/", views.hide_name, name="hide-name"),
    path("games/sessions/<int:session_id>/leave/", views.leave_game, name="leave"),
    path("play/<slug:token>/", views.landing_page, name="landing"),
    path("play/<slug:token>/start/", views.start_by_link, name="play"),
    path("play/<slug:token>/next/", views.next_player, name="next-player"),
    path("play/<slug:token>/sign-up/", views.sign_up, name="sign-up"),
    path("play/<slug:token>/sign-in/", views.sign_in, name="sign-in"),
    path("play/<slug:token>/screen/", views.big_screen, name="big-screen"),
    path("api/games/sessions/<int:session_id>/board/", api.SessionLeaderboard.as_view(), name="api-board"),
]
