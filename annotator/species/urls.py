from django.urls import include, path

from annotator.species import api, views
from annotator.species.agreement import views as agreement_views
from annotator.species.cleaning import api as cleaning_api
from annotator.species.cleaning import views as cleaning_views
from annotator.species.experts import api as expert_api
from annotator.species.experts import label_views
from annotator.species.experts import views as expert_views
from annotator.species.worms import views as worms_views

crop_patterns = [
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
cleaning_patterns = [
    path("projects/<int:project_id>/identify/clean/", cleaning_views.clean, name="clean"),
    path("api/projects/<int:project_id>/cleaning/", cleaning_api.Screens.as_view(), name="api-screens"),
    path("api/cleaning/<int:screen_id>/", cleaning_api.OneScreen.as_view(), name="api-screen"),
    path("api/cleaning/<int:screen_id>/answer/", cleaning_api.ScreenAnswer.as_view(), name="api-answer"),
]
expert_patterns = [
    path("projects/<int:project_id>/identify/name/", expert_views.name, name="name"),
    path(
        "projects/<int:project_id>/identify/name/questionnaire/",
        expert_views.questionnaire,
        name="questionnaire",
    ),
    path("projects/<int:project_id>/identify/labels/", label_views.label_list, name="labels"),
    path("projects/<int:project_id>/identify/labels/new/", label_views.add_label, name="add-label"),
    path("labels/<int:label_id>/", label_views.label_page, name="label"),
    path("labels/<int:label_id>/name/", label_views.name_label, name="name-label"),
    path("labels/<int:label_id>/merge/", label_views.merge_label, name="merge-label"),
    path("labels/<int:label_id>/pictures/", label_views.change_pictures, name="label-pictures"),
    path("api/projects/<int:project_id>/sheets/", expert_api.Sheets.as_view(), name="api-sheets"),
    path("api/sheets/<int:sheet_id>/", expert_api.OneSheet.as_view(), name="api-sheet"),
]
agreement_patterns = [
    path("projects/<int:project_id>/identify/agreement/", agreement_views.agreement, name="page")
]
worms_patterns = [
    path("projects/<int:project_id>/species/worms/", worms_views.review, name="review"),
    path("projects/<int:project_id>/species/worms/start/", worms_views.start, name="start"),
]

urlpatterns = [
    path("", include((crop_patterns, "species"))),
    path("", include((cleaning_patterns, "cleaning"))),
    path("", include((expert_patterns, "experts"))),
    path("", include((agreement_patterns, "agreement"))),
    path("", include((worms_patterns, "worms"))),
]
