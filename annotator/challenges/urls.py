from django.urls import path

from annotator.challenges import organiser_views, views

app_name = "challenges"
urlpatterns = [
    path("projects/<int:project_id>/challenges/", organiser_views.challenge_list, name="list"),
    path(
        "projects/<int:project_id>/challenges/new/<slug:task>/",
        organiser_views.new_ranked_challenge,
        name="new-ranked",
    ),
    path("releases/<int:release_id>/challenge/", organiser_views.new_fish_challenge, name="new-fish"),
    path("challenges/<int:challenge_id>/manage/", organiser_views.manage, name="manage"),
    path("challenges/<int:challenge_id>/edit/", organiser_views.edit, name="edit"),
    path("challenges/<int:challenge_id>/act/", organiser_views.apply_action, name="act"),
    path(
        "challenges/<int:challenge_id>/participants/", organiser_views.participant_list, name="participants"
    ),
    path("challenges/participants/<int:participant_id>/", organiser_views.bar_participant, name="bar"),
    path("challenges/join/<slug:token>/", views.join, name="join"),
    path("challenges/<int:challenge_id>/", views.detail, name="detail"),
    path("challenges/<int:challenge_id>/runs/", views.submit, name="submit"),
    path("challenges/<int:challenge_id>/<slug:side>.zip", views.download, name="download"),
    path("challenges/runs/<int:run_id>/", views.run_detail, name="run"),
]
