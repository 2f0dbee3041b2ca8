from django.urls import path

from annotator.species.worms import views

app_name = "worms"
urlpatterns = [
    path("projects/<int:project_id>/species/worms/", views.review, name="review"),
    path("projects/<int:project_id>/species/worms/start/", views.start, name="start"),
]
