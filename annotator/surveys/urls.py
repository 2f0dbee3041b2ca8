from django.urls import path

from annotator.surveys import api, result_views, views
from annotator.surveys.checking import api as checking_api
from annotator.surveys.checking.views import check_page
from annotator.surveys.guided import api as guided_api
from annotator.surveys.guided import views as guided_views

GUIDED = "api/deployments/<int:deployment_id>/guided/"

app_name = "surveys"
urlpatterns = [
    path("projects/<int:project_id>/survey/", result_views.table_page, name="table"),
    path("projects/<int:project_id>/survey/plots/", result_views.plots_page, name="plots"),
    path("projects/<int:project_id>/survey/species/", result_views.species_page, name="species"),
    path("projects/<int:project_id>/survey/lengths/", result_views.lengths_page, name="lengths"),
    path("projects/<int:project_id>/survey/biomass/", result_views.download_biomass, name="biomass"),
    path("projects/<int:project_id>/survey/darwin-core/", views.publish_page, name="publish"),
    path("deployments/<int:deployment_id>/survey/", views.deployment_page, name="deployment"),
    path("deployments/<int:deployment_id>/period/", views.period_page, name="period"),
    path("videos/<int:video_id>/survey/", views.video_page, name="video"),
    path("deployments/<int:deployment_id>/check/", check_page, name="check"),
    path(
        "api/deployments/<int:deployment_id>/maxn-frames/",
        checking_api.MaxNFramesView.as_view(),
        name="api-maxn-frames",
    ),
    path("api/videos/<int:video_id>/checks/", checking_api.CheckListView.as_view(), name="api-checks"),
    path(
        "api/videos/<int:video_id>/checks/<slug:check_key>/",
        checking_api.CheckDetailView.as_view(),
        name="api-check",
    ),
    path("projects/<int:project_id>/guided/", guided_views.samples_page, name="guided-list"),
    path("deployments/<int:deployment_id>/guided/", guided_views.count_page, name="guided"),
    path(GUIDED, guided_api.GuidedCountView.as_view(), name="api-guided"),
    path(f"{GUIDED}frames/", guided_api.GuidedFrameView.as_view(), name="api-guided-frame"),
    path("api/videos/<int:video_id>/periods/", api.VideoPeriodsView.as_view(), name="api-periods"),
]
