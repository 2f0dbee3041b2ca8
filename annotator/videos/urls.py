from django.urls import path

from annotator.videos.api import media, records, uploading
from annotator.videos.views import adding, deployments, table, videos

app_name = "videos"
urlpatterns = [
    path("projects/<int:project_id>/videos/", videos.video_list, name="list"),
    path("projects/<int:project_id>/videos/add/", adding.add, name="add"),
    path("projects/<int:project_id>/videos/add/folder/", adding.folder, name="folder"),
    path("videos/<int:video_id>/", videos.detail, name="detail"),
    path("videos/<int:video_id>/details/", videos.edit, name="edit"),
    path("videos/<int:video_id>/prepare/", videos.prepare, name="prepare"),
    path("projects/<int:project_id>/deployments/", deployments.deployment_list, name="deployments"),
    path("projects/<int:project_id>/deployments/new/", deployments.new, name="new-deployment"),
    path("projects/<int:project_id>/deployments/import/", table.import_table, name="import-deployments"),
    path(
        "projects/<int:project_id>/deployments/download/", table.download_table, name="download-deployments"
    ),
    path("deployments/<int:deployment_id>/", deployments.edit, name="edit-deployment"),
    path("deployments/<int:deployment_id>/delete/", deployments.delete, name="delete-deployment"),
    path("api/projects/<int:project_id>/videos/", records.Videos.as_view(), name="api-videos"),
    path("api/videos/<int:video_id>/playback/", media.Playback.as_view(), name="api-playback"),
    path("api/videos/<int:video_id>/times/", media.Times.as_view(), name="api-times"),
    path("api/videos/<int:video_id>/thumbnail/", media.Thumbnail.as_view(), name="api-thumbnail"),
    path("api/videos/<int:video_id>/original/", media.Original.as_view(), name="api-original"),
    path("api/videos/<int:video_id>/frames/<int:frame>/", media.Frame.as_view(), name="api-frame"),
    path("api/projects/<int:project_id>/deployments/", records.Deployments.as_view(), name="api-deployments"),
    path("api/deployments/<int:deployment_id>/", records.OneDeployment.as_view(), name="api-deployment"),
    path("api/projects/<int:project_id>/uploads/", uploading.Uploads.as_view(), name="api-uploads"),
    path("api/uploads/<int:upload_id>/", uploading.OneUpload.as_view(), name="api-upload"),
    path("api/uploads/<int:upload_id>/finish/", uploading.FinishUpload.as_view(), name="api-finish-upload"),
]
