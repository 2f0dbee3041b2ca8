from django.urls import path

from annotator.passage import api, views

VIDEO = "videos/<int:video_id>/passage/"

app_name = "passage"
urlpatterns = [
    path("projects/<int:project_id>/passage/", views.camera_list, name="list"),
    path(VIDEO, views.counts, name="counts"),
    path(f"{VIDEO}line/", views.draw_line, name="line"),
    path(f"{VIDEO}log/", views.log_crossings, name="log"),
    path(f"{VIDEO}review/", views.review_crossings, name="review"),
    path(f"api/{VIDEO}line/", api.LineView.as_view(), name="api-line"),
    path(f"api/{VIDEO}log/", api.LogView.as_view(), name="api-log"),
    path(f"api/{VIDEO}crossings/", api.CrossingsView.as_view(), name="api-crossings"),
]
