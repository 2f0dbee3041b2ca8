from django.urls import path

from annotator.exchange import api, views

app_name = "exchange"
urlpatterns = [
    path("projects/<int:project_id>/exchange/", views.index, name="index"),
    path("projects/<int:project_id>/exchange/import/", views.start_import, name="import"),
    path("projects/<int:project_id>/exchange/export/", views.start_export, name="export"),
    path("videos/<int:video_id>/export/", views.export_video, name="export-video"),
    path("videos/<int:video_id>/first-number/", views.first_number, name="first-number"),
    path("releases/<int:release_id>/export/", views.export_release, name="export-release"),
    path("exchange/<int:job_id>/", views.job_page, name="job"),
    path("exchange/<int:job_id>/confirm/", views.confirm, name="confirm"),
    path("exchange/<int:job_id>/again/", views.preview_again, name="again"),
    path("api/projects/<int:project_id>/imports/", api.ImportsView.as_view(), name="api-imports"),
    path("api/imports/<int:job_id>/confirm/", api.ConfirmImportView.as_view(), name="api-confirm"),
    path("api/projects/<int:project_id>/exports/", api.ExportsView.as_view(), name="api-exports"),
    path("api/exports/<int:job_id>/file/", api.ExportDownloadView.as_view(), name="api-download"),
]
