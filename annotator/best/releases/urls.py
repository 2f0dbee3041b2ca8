from django.urls import path

from annotator.best.releases import views

app_name = "releases"
urlpatterns = [
    path("projects/<int:project_id>/best/releases/", views.release_list, name="list"),
    path("projects/<int:project_id>/best/releases/new/", views.freeze_project, name="freeze"),
    path("best/<int:best_id>/freeze/", views.freeze_version, name="freeze-version"),
    path("releases/<int:release_id>/", views.release_detail, name="detail"),
    path("videos/<int:video_id>/best/versions/", views.compare_versions, name="compare"),
]
