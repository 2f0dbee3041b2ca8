from django.urls import path

from annotator.behaviours.classifiers import views

app_name = "classifiers"
urlpatterns = [
    path("behaviour-datasets/<int:dataset_id>/train/", views.train, name="train"),
    path("behaviour-datasets/<int:dataset_id>/detect/", views.detect, name="detect"),
]
