from django.urls import path

from annotator.lengths.rigs import calibration_views as calibrations
from annotator.lengths.rigs import pair_views as pairs

PROJECT = "projects/<int:project_id>/calibrations/"
CALIBRATION = "calibrations/<int:calibration_id>/"
STEREO = "deployments/<int:deployment_id>/stereo/"

urlpatterns = [
    path(PROJECT, calibrations.calibration_list, name="calibrations"),
    path(f"{PROJECT}import/", calibrations.import_for_project, name="import-calibration"),
    path(f"{PROJECT}chessboard/", calibrations.chessboard_in_pictures, name="chessboard-pictures"),
    path("calibrating/<int:job_id>/", calibrations.calibrating, name="calibrating"),
    path(CALIBRATION, calibrations.calibration_detail, name="calibration"),
    path(f"{CALIBRATION}give/", calibrations.calibration_give, name="give-calibration"),
    path(f"{CALIBRATION}delete/", calibrations.calibration_delete, name="delete-calibration"),
    path(f"{CALIBRATION}download/", calibrations.calibration_download, name="download-calibration"),
    path(STEREO, pairs.stereo_page, name="stereo"),
    path(f"{STEREO}import/", calibrations.import_for_deployment, name="import-for-deployment"),
    path(f"{STEREO}chessboard/", calibrations.chessboard_in_footage, name="chessboard-footage"),
    path(f"{STEREO}sound/", pairs.sync_by_sound, name="sync-by-sound"),
    path(f"{STEREO}sync/", pairs.sync_by_eye, name="sync"),
    path("sync-points/<int:point_id>/delete/", pairs.sync_point_delete, name="delete-sync-point"),
]
