from django.urls import include, path

app_name = "lengths"
urlpatterns = [
    path("", include("annotator.lengths.rigs.urls")),
]
