from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from annotator.site import views
from annotator.site.accounts import views as accounts
from annotator.site.backup import views as backup
from annotator.site.deletion import views as deletion
from annotator.site.deletion.api import DeletableVideo
from annotator.site.demo import views as demo

app_name = "site"
urlpatterns = [
    path("health/", views.health, name="health"),
    path("api/", views.ApiPage.as_view(), name="api-docs"),
    path("api/upload-allowance/", views.UploadAllowanceView.as_view(), name="upload-allowance"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("demo/<slug:token>/", demo.demo_progress, name="demo"),
    path("backup/", backup.backups, name="backup"),
    path("backup/download/", backup.download, name="download-backup"),
    path("backup/cancel/", backup.cancel, name="cancel-backup"),
    path("backup/delete/", backup.discard, name="discard-backup"),
    path("videos/<int:video_id>/delete/", deletion.delete_video, name="delete-video"),
    path("api/videos/<int:video_id>/", DeletableVideo.as_view(), name="api-video"),
    path("projects/<int:project_id>/delete/", deletion.delete_project, name="delete-project"),
    path("deleted/", deletion.deleted, name="deleted"),
    path("deleted/<int:deletion_id>/restore/", deletion.restore, name="restore"),
    path("deleted/<int:deletion_id>/purge/", deletion.purge, name="purge"),
    path("account/remove/", accounts.remove_own, name="remove-own-account"),
    path("accounts/", accounts.account_list, name="accounts"),
    path("accounts/<int:user_id>/remove/", accounts.remove, name="remove-account"),
    path("accounts/<int:user_id>/site-admin/", accounts.make_site_admin, name="make-site-admin"),
]
