from django.urls import path

from annotator.learning import views

PROJECT = "projects/<int:project_id>/models/"
MODEL = "models/<int:model_id>/"

app_name = "learning"
urlpatterns = [
    path(PROJECT, views.model_list, name="list"),
    path(f"{PROJECT}train/", views.train, name="train"),
    path(f"{PROJECT}stop/", views.stop, name="stop"),
    path(f"{PROJECT}upload/", views.upload, name="upload"),
    path(f"{PROJECT}preannotate/", views.preannotate, name="preannotate"),
    path(f"{PROJECT}demote/", views.demote, name="demote"),
    path(MODEL, views.detail, name="detail"),
    path(f"{MODEL}labels/", views.labels, name="labels"),
    path(f"{MODEL}learned-from/", views.learned_from, name="learned-from"),
    path(f"{MODEL}download/", views.download, name="download"),
    path(f"{MODEL}promote/", views.promote, name="promote"),
    path(f"{MODEL}score/", views.score, name="score"),
    path(f"{MODEL}delete/", views.delete, name="delete"),
]
