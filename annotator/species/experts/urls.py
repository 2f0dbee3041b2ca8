from django.urls import path

from annotator.species.experts import api, label_views, views

app_name = "experts"
urlpatterns = [
    path("projects/<int:project_id>/identify/name/", views.name, name="name"),
    path("projects/<int:project_id>/identify/name/questionnaire/", views.questionnaire, name="questionnaire"),
    path("projects/<int:project_id>/identify/labels/", label_views.label_list, name="labels"),
    path("projects/<int:project_id>/identify/labels/new/", label_views.add_label, name="add-label"),
    path("labels/<int:label_id>/", label_views.label_page, name="label"),
    path("labels/<int:label_id>/name/", label_views.name_label, name="name-label"),
    path("labels/<int:label_id>/merge/", label_views.merge_label, name="merge-label"),
    path("labels/<int:label_id>/pictures/", label_views.change_pictures, name="label-pictures"),
    path("api/projects/<int:project_id>/sheets/", api.Sheets.as_view(), name="api-sheets"),
    path("api/sheets/<int:sheet_id>/", api.OneSheet.as_view(), name="api-sheet"),
]
