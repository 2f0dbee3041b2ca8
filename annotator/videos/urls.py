from django.urls import path

from annotator.videos import (
    add_picture_views,
    add_views,
    api,
    bulk,
    deployment_api,
    deployment_table,
    deployment_views,
    picture_api,
    playback_api,
    upload_api,
    video_list,
    views,
)

app_name = "videos"
urlpatterns = [
    path("projects/<int:project_id>/videos/", video_list.video_list, name="list"),
    path("projects/<int:project_id>/videos/move/", bulk.move_videos_page, name="move-many"),
    path("projects/<int:project_id>/videos/date/", bulk.date_videos_page, name="date-many"),
    path("projects/<int:project_id>/videos/add/", add_views.add_videos, name="add"),
    path("projects/<int:project_id>/videos/add/folder/", add_views.add_from_folder, name="folder"),
    path(
        "projects/<int:project_id>/videos/add/pictures/", add_picture_views.add_pictures, name="add-pictures"
    ),
    path("videos/<int:video_id>/", views.video_detail, name="detail"),
    path("videos/<int:video_id>/details/", views.video_edit, name="edit"),
    path("videos/<int:video_id>/prepare/", views.video_prepare, name="prepare"),
    path("projects/<int:project_id>/deployments/", deployment_views.deployment_list, name="deployments"),
    path(
        "projects/<int:project_id>/deployments/new/", deployment_views.deployment_new, name="new-deployment"
    ),
    path(
        "projects/<int:project_id>/deployments/import/",
        deployment_table.import_deployments,
        name="import-deployments",
    ),
    path(
        "projects/<int:project_id>/deployments/download/",
        deployment_table.download_deployments,
        name="download-deployments",
    ),
    path(
        "projects/<int:project_id>/deployments/columns/",
        deployment_table.remove_columns_page,
        name="remove-columns",
    ),
    path("deployments/<int:deployment_id>/", deployment_views.deployment_edit, name="edit-deployment"),
    path(
        "deployments/<int:deployment_id>/delete/",
        deployment_views.deployment_delete,
        name="delete-deployment",
    ),
    path("deployments/<int:deployment_id>/cameras/", deployment_views.deployment_detail, name="deployment"),
    path("cameras/<int:camera_id>/rename/", deployment_views.camera_rename, name="rename-camera"),
    path("cameras/<int:camera_id>/count/", deployment_views.camera_count, name="count-camera"),
    path("cameras/<int:camera_id>/place/", deployment_views.camera_place_afresh, name="place-afresh"),
    path("api/projects/<int:project_id>/videos/", api.VideoListView.as_view(), name="api-videos"),
    path(
        "api/videos/<int:video_id>/playback/", playback_api.VideoPlaybackView.as_view(), name="api-playback"
    ),
    path(
        "api/videos/<int:video_id>/playback/plan/",
        playback_api.PlaybackPlanView.as_view(),
        name="api-playback-plan",
    ),
    path(
        "api/videos/<int:video_id>/playback/pieces/<int:piece>/",
        playback_api.PlaybackPieceView.as_view(),
        name="api-playback-piece",
    ),
    path("api/videos/<int:video_id>/times/", api.FrameTimesView.as_view(), name="api-times"),
    path("api/videos/<int:video_id>/thumbnail/", api.VideoThumbnailView.as_view(), name="api-thumbnail"),
    path("api/videos/<int:video_id>/original/", api.VideoOriginalView.as_view(), name="api-original"),
    path(
        "api/videos/<int:video_id>/frames/<int:frame>/",
        picture_api.VideoFrameView.as_view(),
        name="api-frame",
    ),
    path(
        "api/videos/<int:video_id>/frames/<int:frame>/thumbnail/",
        picture_api.FrameThumbnailView.as_view(),
        name="api-frame-thumbnail",
    ),
    path("api/videos/<int:video_id>/pictures/", picture_api.PictureListView.as_view(), name="api-pictures"),
    path(
        "api/projects/<int:project_id>/deployments/",
        deployment_api.DeploymentListView.as_view(),
        name="api-deployments",
    ),
    path(
        "api/deployments/<int:deployment_id>/",
        deployment_api.DeploymentDetailView.as_view(),
        name="api-deployment",
    ),
    path(
        "api/deployments/<int:deployment_id>/cameras/",
        deployment_api.CameraListView.as_view(),
        name="api-cameras",
    ),
    path("api/cameras/<int:camera_id>/", deployment_api.CameraDetailView.as_view(), name="api-camera"),
    path(
        "api/deployments/<int:deployment_id>/periods/",
        deployment_api.PeriodListView.as_view(),
        name="api-periods",
    ),
    path("api/periods/<int:period_id>/", deployment_api.PeriodDetailView.as_view(), name="api-period"),
    path("api/projects/<int:project_id>/sorting/", upload_api.SortingView.as_view(), name="api-sorting"),
    path("api/projects/<int:project_id>/proposal/", upload_api.ProposalView.as_view(), name="api-proposal"),
    path("api/projects/<int:project_id>/uploads/", upload_api.BeginUploadView.as_view(), name="api-uploads"),
    path("api/uploads/<int:upload_id>/", upload_api.UploadDetailView.as_view(), name="api-upload"),
    path(
        "api/uploads/<int:upload_id>/finish/", upload_api.FinishUploadView.as_view(), name="api-finish-upload"
    ),
]
