from django.urls import path

from annotator.work import plan_views, task_views

PROJECT, PLAN = "projects/<int:project_id>/", "plans/<int:plan_id>/"

app_name = "work"
urlpatterns = [
    path(f"{PROJECT}tasks/", task_views.tasks, name="tasks"),
    path(f"{PROJECT}tasks/next/", task_views.next_task, name="next"),
    path("ground-truths/<int:ground_truth_id>/skip/", task_views.skip, name="skip"),
    path(f"{PROJECT}plans/", plan_views.plans, name="plans"),
    path(f"{PROJECT}plans/new/", plan_views.new, name="new"),
    path(f"{PROJECT}plans/sample/", plan_views.sample, name="sample"),
    path(PLAN, plan_views.plan, name="plan"),
    path(f"{PLAN}add/", plan_views.add, name="add"),
    path(f"{PLAN}pause/", plan_views.pause, name="pause"),
    path(f"{PLAN}remove/", plan_views.remove, name="remove"),
    path("videos/<int:video_id>/stretches/", plan_views.add_from_video, name="add-from-video"),
    path("stretches/<int:stretch_id>/drop/", plan_views.drop, name="drop"),
    path("tasks/<int:task_id>/release/", plan_views.release, name="release"),
]
