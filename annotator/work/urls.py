from django.urls import path

from annotator.work import views

PROJECT, PLAN = "projects/<int:project_id>/", "plans/<int:plan_id>/"

app_name = "work"
urlpatterns = [
    path(f"{PROJECT}tasks/", views.task_list, name="tasks"),
    path(f"{PROJECT}tasks/next/", views.task_next, name="next"),
    path("ground-truths/<int:ground_truth_id>/skip/", views.task_skip, name="skip"),
    path(f"{PROJECT}plans/", views.plan_list, name="plans"),
    path(f"{PROJECT}plans/new/", views.plan_new, name="new"),
    path(f"{PROJECT}plans/sample/", views.plan_sample, name="sample"),
    path(PLAN, views.plan_detail, name="plan"),
    path(f"{PLAN}add/", views.stretch_add, name="add"),
    path(f"{PLAN}pause/", views.plan_pause, name="pause"),
    path(f"{PLAN}remove/", views.plan_remove, name="remove"),
    path("videos/<int:video_id>/stretches/", views.stretch_add_from_video, name="add-from-video"),
    path("stretches/<int:stretch_id>/drop/", views.stretch_drop, name="drop"),
    path("tasks/<int:task_id>/release/", views.task_release, name="release"),
]
