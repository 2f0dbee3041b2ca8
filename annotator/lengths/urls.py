from django.urls import include, path

from annotator.lengths import api, views

app_name = "lengths"
VIDEO = "api/videos/<int:video_id>/"
urlpatterns = [
    path("videos/<int:video_id>/measure/", views.measure_page, name="measure"),
    path("projects/<int:project_id>/lengths/", views.list_page, name="list"),
    path("projects/<int:project_id>/lengths/rules/", views.rules_page, name="rules"),
    path(f"{VIDEO}measuring/<int:frame>/", api.MeasuringFrameView.as_view(), name="api-frame"),
    path(f"{VIDEO}measurements/", api.MeasurementsView.as_view(), name="api-measurements"),
    path(
        f"{VIDEO}measurements/<slug:measurement_key>/", api.MeasurementView.as_view(), name="api-measurement"
    ),
    path(
        "api/measurements/<int:measurement_id>/rejection/", api.RejectionView.as_view(), name="api-rejection"
    ),
    path("", include("annotator.lengths.rigs.urls")),
]
