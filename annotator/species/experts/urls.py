from django.urls import path

from annotator.species.experts import api, views

app_name = "experts"
urlpatterns = [
    path("projects/<int:project_id>/identify/name/", views.name, name="name"),
    path("projects/<int:project_id>/identify/name/questionnaire/", views.questionnaire, name="questionnaire"),
    path("api/projects/<int:project_id>/sheets/", api.Sheets.as_view(), name="api-sheets"),
    path("api/sheets/<int:sheet_id>/", api.OneSheet.as_view(), name="api-sheet"),
]
