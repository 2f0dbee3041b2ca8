from django.urls import path

from annotator.challenges import organising, views

app_name = "challenges"
urlpatterns = [
    path("projects/<int:project_id>/challenges/", organising.challenge_list, name="list"),
    path("projects/<int:project_id>/challenges/new/<slug:task>/", organising.new_ranked, name="new-ranked"),
    path("releases/<int:release_id>/challenge/", organising.new_fish, name="new-fish"),
    path("challenges/<int:challenge_id>/manage/", organising.manage, name="manage"),
    path("challenges/<int:challenge_id>/edit/", organising.edit, name="edit"),
    path("challenges/<int:challenge_id>/act/", organising.act, name="act"),
    path("challenges/<int:challenge_id>/participants/", organising.participants, name="participants"),
    path("challenges/participants/<int:participant_id>/", organising.bar, name="bar"),
    path("challenges/join/<slug:token>/", views.join, name="join"),
    path("challenges/<int:challenge_id>/", views.detail, name="detail"),
    path("challenges/<int:challenge_id>/runs/", views.submit, name="submit"),
    path("challenges/<int:challenge_id>/<slug:side>.zip", views.download, name="download"),
    path("challenges/runs/<int:run_id>/", views.run_detail, name="run"),
]
