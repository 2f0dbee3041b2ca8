from django.urls import path

from annotator.best import api, views
from annotator.best.review import urls as review

app_name = "best"
urlpatterns = [
    path("projects/<int:project_id>/best/", views.video_list, name="list"),
    path("projects/<int:project_id>/best/consolidate/", views.consolidate_project, name="consolidate-all"),
    path("videos/<int:video_id>/best/", views.play, name="play"),
    path("videos/<int:video_id>/best/consolidate/", views.consolidate_video, name="consolidate"),
    path(
        "api/projects/<int:project_id>/consolidate/", api.ConsolidateAll.as_view(), name="api-consolidate-all"
    ),
    path("api/videos/<int:video_id>/consolidate/", api.Consolidate.as_view(), name="api-consolidate"),
    path("api/videos/<int:video_id>/best/", api.Versions.as_view(), name="api-versions"),
    path("api/best/<int:best_id>/", api.Version.as_view(), name="api-version"),
    path("api/best/<int:best_id>/tracks/", api.Tracks.as_view(), name="api-tracks"),
    path("api/best/<int:best_id>/objects/", api.Objects.as_view(), name="api-objects"),
    *review.urlpatterns,
]
