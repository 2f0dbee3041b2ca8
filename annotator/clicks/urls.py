from django.urls import path

from annotator.clicks import api, views

VIDEO = "videos/<int:video_id>/"

app_name = "clicks"
urlpatterns = [
    path(f"{VIDEO}heatmap/", views.heatmap_page, name="heatmap"),
    path(f"{VIDEO}plays/consolidate/", views.consolidate, name="consolidate"),
    path(f"{VIDEO}plays/method/", views.choose_method, name="method"),
    path(f"api/{VIDEO}clicks/", api.ClicksWindowView.as_view(), name="api-clicks"),
]
