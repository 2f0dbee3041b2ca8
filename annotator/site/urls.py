from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from annotator.site import views
from annotator.site import views as accounts
from annotator.site import views as backup
from annotator.site import views as deletion
from annotator.site import views as demo
from annotator.site.views import DeletableVideoView

app_name = "site"
urlpatterns = [
    path("health/", views.health_check, name="health"),
    path("api/", views.ApiDocsView.as_view(), name="api-docs"),
    path("api/upload-allowance/", views.UploadAllowanceView.as_view(), name="upload-allowance"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("demo/<slug:token>/", demo.demo_progress, name="demo"),
    path("backup/", backup.backup_page, name="backup"),
    path("backup/download/", backup.download_backup, name="download-backup"),
    path("backup/cancel/", backup.cancel_backup, name="cancel-backup"),
    path("backup/delete/", backup.discard_backup, name="discard-backup"),
    path("videos/<int:video_id>/delete/", deletion.delete_video_page, name="delete-video"),
    path("projects/<int:project_id>/videos/delete/", deletion.delete_videos_page, name="delete-videos"),
    path("api/videos/<int:video_id>/", DeletableVideoView.as_view(), name="api-video"),
    path("projects/<int:project_id>/delete/", deletion.delete_project_page, name="delete-project"),
    path("deleted/", deletion.deleted_list, name="deleted"),
    path("deleted/<int:deletion_id>/restore/", deletion.restore_deleted, name="restore"),
    path("deleted/<int:deletion_id>/purge/", deletion.purge_deleted, name="purge"),
    path("account/remove/", accounts.remove_own_account, name="remove-own-account"),
    path("accounts/", accounts.account_list, name="accounts"),
    path("accounts/<int:user_id>/remove/", accounts.remove_other_account, name="remove-account"),
    path("accounts/<int:user_id>/site-admin/", accounts.make_site_admin, name="make-site-admin"),
]
