from django.urls import URLPattern

app_name = "best"
urlpatterns: list[URLPattern] = []
