from django.urls import path

from annotator.species import views

# Each subpackage's urls.py is included from config/urls.py, under a namespace of its own. Pages go under
# projects/<id>/identify/.
app_name = "species"
urlpatterns = [
    path("projects/<int:project_id>/identify/", views.home, name="home"),
    path("crops/<int:crop_id>/picture/", views.picture, name="picture"),
    path("crops/<int:crop_id>/moment/", views.moment, name="moment"),
]
