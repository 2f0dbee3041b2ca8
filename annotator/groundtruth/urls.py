from django.urls import URLPattern

app_name = "groundtruth"
urlpatterns: list[URLPattern] = []
