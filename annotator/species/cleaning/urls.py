from django.urls import path

from annotator.species.cleaning import api, views

app_name = "cleaning"
urlpatterns = [
    path("projects/<int:project_id>/identify/clean/", views.clean, name="clean"),
    path("api/projects/<int:project_id>/cleaning/", api.Screens.as_view(), name="api-screens"),
    path("api/cleaning/<int:screen_id>/", api.OneScreen.as_view(), name="api-screen"),
    path("api/cleaning/<int:screen_id>/answer/", api.ScreenAnswer.as_view(), name="api-answer"),
]
