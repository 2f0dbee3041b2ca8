from django.urls import include, path

from annotator.species.agreement.views import agreement
from annotator.species.api import Batches, Finish, Parts
from annotator.species.cleaning.api import OneScreen, ScreenAnswer, Screens
from annotator.species.cleaning.views import clean
from annotator.species.experts.api import OneSheet, Sheets
from annotator.species.experts.label_views import (
    add_label,
    change_pictures,
    label_list,
    label_page,
    merge_label,
    name_label,
)
from annotator.species.experts.views import name, questionnaire
from annotator.species.views import act, add, batch, browse, download, home, moment, picture
from annotator.species.worms.views import review, start

crop_patterns = [
    path("projects/<int:project_id>/identify/", home, name="home"),
    path("projects/<int:project_id>/identify/crops/", browse, name="browse"),
    path("projects/<int:project_id>/identify/crops/add/", add, name="add"),
    path("projects/<int:project_id>/identify/crops/act/", act, name="act"),
    path("projects/<int:project_id>/identify/crops/download/", download, name="download"),
    path("crop-batches/<int:batch_id>/", batch, name="batch"),
    path("crops/<int:crop_id>/picture/", picture, name="picture"),
    path("crops/<int:crop_id>/moment/", moment, name="moment"),
    path("api/projects/<int:project_id>/crop-batches/", Batches.as_view(), name="api-batches"),
    path("api/crop-batches/<int:batch_id>/parts/", Parts.as_view(), name="api-parts"),
    path("api/crop-batches/<int:batch_id>/finish/", Finish.as_view(), name="api-finish"),
]
cleaning_patterns = [
    path("projects/<int:project_id>/identify/clean/", clean, name="clean"),
    path("api/projects/<int:project_id>/cleaning/", Screens.as_view(), name="api-screens"),
    path("api/cleaning/<int:screen_id>/", OneScreen.as_view(), name="api-screen"),
    path("api/cleaning/<int:screen_id>/answer/", ScreenAnswer.as_view(), name="api-answer"),
]
expert_patterns = [
    path("projects/<int:project_id>/identify/name/", name, name="name"),
    path(
        "projects/<int:project_id>/identify/name/questionnaire/",
        questionnaire,
        name="questionnaire",
    ),
    path("projects/<int:project_id>/identify/labels/", label_list, name="labels"),
    path("projects/<int:project_id>/identify/labels/new/", add_label, name="add-label"),
    path("labels/<int:label_id>/", label_page, name="label"),
    path("labels/<int:label_id>/name/", name_label, name="name-label"),
    path("labels/<int:label_id>/merge/", merge_label, name="merge-label"),
    path("labels/<int:label_id>/pictures/", change_pictures, name="label-pictures"),
    path("api/projects/<int:project_id>/sheets/", Sheets.as_view(), name="api-sheets"),
    path("api/sheets/<int:sheet_id>/", OneSheet.as_view(), name="api-sheet"),
]
agreement_patterns = [path("projects/<int:project_id>/identify/agreement/", agreement, name="page")]
worms_patterns = [
    path("projects/<int:project_id>/species/worms/", review, name="review"),
    path("projects/<int:project_id>/species/worms/start/", start, name="start"),
]

urlpatterns = [
    path("", include((crop_patterns, "species"))),
    path("", include((cleaning_patterns, "cleaning"))),
    path("", include((expert_patterns, "experts"))),
    path("", include((agreement_patterns, "agreement"))),
    path("", include((worms_patterns, "worms"))),
]
