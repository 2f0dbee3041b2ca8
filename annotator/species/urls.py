from django.urls import include, path

from annotator.species.api import (
    CleaningScreenAnswer,
    CleaningScreenDetail,
    CropBatches,
    CropBatchParts,
    FinishCropBatch,
    NextCleaningScreen,
    NextSheet,
    SheetAnswers,
)
from annotator.species.expert_views import (
    add_label,
    agreement_page,
    change_pictures,
    label_list,
    label_page,
    merge_label,
    name_label,
    naming_page,
    questionnaire_page,
)
from annotator.species.views import (
    browse_crops,
    cleaning_page,
    crop_picture,
    crops_page,
    download_crops,
    show_crop_in_video,
    start_crop_action,
    start_worms_match,
    upload_page,
    upload_report,
    worms_review_page,
)

crop_patterns = [
    path("projects/<int:project_id>/identify/", crops_page, name="home"),
    path("projects/<int:project_id>/identify/crops/", browse_crops, name="browse"),
    path("projects/<int:project_id>/identify/crops/add/", upload_page, name="add"),
    path("projects/<int:project_id>/identify/crops/act/", start_crop_action, name="act"),
    path("projects/<int:project_id>/identify/crops/download/", download_crops, name="download"),
    path("crop-batches/<int:batch_id>/", upload_report, name="batch"),
    path("crops/<int:crop_id>/picture/", crop_picture, name="picture"),
    path("crops/<int:crop_id>/moment/", show_crop_in_video, name="moment"),
    path("api/projects/<int:project_id>/crop-batches/", CropBatches.as_view(), name="api-batches"),
    path("api/crop-batches/<int:batch_id>/parts/", CropBatchParts.as_view(), name="api-parts"),
    path("api/crop-batches/<int:batch_id>/finish/", FinishCropBatch.as_view(), name="api-finish"),
]
cleaning_patterns = [
    path("projects/<int:project_id>/identify/clean/", cleaning_page, name="clean"),
    path("api/projects/<int:project_id>/cleaning/", NextCleaningScreen.as_view(), name="api-screens"),
    path("api/cleaning/<int:screen_id>/", CleaningScreenDetail.as_view(), name="api-screen"),
    path("api/cleaning/<int:screen_id>/answer/", CleaningScreenAnswer.as_view(), name="api-answer"),
]
expert_patterns = [
    path("projects/<int:project_id>/identify/name/", naming_page, name="name"),
    path(
        "projects/<int:project_id>/identify/name/questionnaire/",
        questionnaire_page,
        name="questionnaire",
    ),
    path("projects/<int:project_id>/identify/labels/", label_list, name="labels"),
    path("projects/<int:project_id>/identify/labels/new/", add_label, name="add-label"),
    path("labels/<int:label_id>/", label_page, name="label"),
    path("labels/<int:label_id>/name/", name_label, name="name-label"),
    path("labels/<int:label_id>/merge/", merge_label, name="merge-label"),
    path("labels/<int:label_id>/pictures/", change_pictures, name="label-pictures"),
    path("api/projects/<int:project_id>/sheets/", NextSheet.as_view(), name="api-sheets"),
    path("api/sheets/<int:sheet_id>/", SheetAnswers.as_view(), name="api-sheet"),
]
agreement_patterns = [path("projects/<int:project_id>/identify/agreement/", agreement_page, name="page")]
worms_patterns = [
    path("projects/<int:project_id>/species/worms/", worms_review_page, name="review"),
    path("projects/<int:project_id>/species/worms/start/", start_worms_match, name="start"),
]

urlpatterns = [
    path("", include((crop_patterns, "species"))),
    path("", include((cleaning_patterns, "cleaning"))),
    path("", include((expert_patterns, "experts"))),
    path("", include((agreement_patterns, "agreement"))),
    path("", include((worms_patterns, "worms"))),
]
