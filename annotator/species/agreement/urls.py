from django.urls import path

from annotator.species.agreement import views

app_name = "agreement"
urlpatterns = [path("projects/<int:project_id>/identify/agreement/", views.agreement, name="page")]
