from django.urls import path

from annotator.gallery import api, views

app_name = "gallery"
urlpatterns = [
    path("projects/<int:project_id>/gallery/", views.project_gallery, name="project"),
    path("videos/<int:video_id>/gallery/", views.video_gallery, name="video"),
    path("api/projects/<int:project_id>/gallery/", api.DealView.as_view(), name="api-deal"),
    path("api/gallery/pages/<int:page_id>/", api.PageView.as_view(), name="api-page"),
    path(
        "api/gallery/stretches/<int:gallery_stretch_id>/fish/", api.MissedFishView.as_view(), name="api-draw"
    ),
    path("api/gallery/fish/<int:drawn_fish_id>/", api.DrawnFishView.as_view(), name="api-drawn"),
    path("api/videos/<int:video_id>/loop/", api.LoopView.as_view(), name="api-loop"),
]
