from django.urls import path

from annotator.species import api, views

app_name = "species"
urlpatterns = [
    path("projects/<int:project_id>/identify/", views.home, name="home"),
    path("projects/<int:project_id>/identify/crops/", views.browse, name="browse"),
    path("projects/<int:project_id>/identify/crops/add/", views.add, name="add"),
    path("projects/<int:project_id>/identify/crops/act/", views.act, name="act"),
    path("projects/<int:project_id>/identify/crops/download/", views.download, name="download"),
    path("crop-batches/<int:batch_id>/", views.batch, name="batch"),
    path("crops/<int:crop_id>/picture/", views.picture, name="picture"),
    path("crops/<int:crop_id>/moment/", views.moment, name="moment"),
    path("api/projects/<int:project_id>/crop-batches/", api.Batches.as_view(), name="api-batches"),
    path("api/crop-batches/<int:batch_id>/parts/", api.Parts.as_view(), name="api-parts"),
    path("api/crop-batches/<int:batch_id>/finish/", api.Finish.as_view(), name="api-finish"),
]
