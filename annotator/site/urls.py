from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from annotator.site import views

app_name = "site"
urlpatterns = [
    path("health/", views.health_check, name="health"),
    path("api/", views.ApiDocsView.as_view(), name="api-docs"),
    path("api/upload-allowance/", views.UploadAllowanceView.as_view(), name="upload-allowance"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("demo/<slug:token>/", views.demo_progress, name="demo"),
    path("backup/", views.backup_page, name="backup"),
    path("backup/download/", views.download_backup, name="download-backup"),
    path("backup/cancel/", views.cancel_backup, name="cancel-backup"),
    path("backup/delete/", views.discard_backup, name="discard-backup"),
    path("videos/<int:video_id>/delete/", views.delete_video_page, name="delete-video"),
    path("projects/<int:project_id>/videos/delete/", views.delete_videos_page, name="delete-videos"),
    path("api/videos/<int:video_id>/", views.DeletableVideoView.as_view(), name="api-video"),
    path("projects/<int:project_id>/delete/", views.delete_project_page, name="delete-project"),
    path("deleted/", views.deleted_list, name="deleted"),
    path("deleted/<int:deletion_id>/restore/", views.restore_deleted, name="restore"),
    path("deleted/<int:deletion_id>/purge/", views.purge_deleted, name="purge"),
    path("account/remove/", views.remove_own_account, name="remove-own-account"),
    path("accounts/", views.account_list, name="accounts"),
    path("accounts/<int:user_id>/remove/", views.remove_other_account, name="remove-account"),
    path("accounts/<int:user_id>/site-admin/", views.make_site_admin, name="make-site-admin"),
]
