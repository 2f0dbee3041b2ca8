from django.urls import URLPattern

app_name = "lengths"
urlpatterns: list[URLPattern] = []
