from django.urls import path

from annotator.best import api, views
from annotator.best.review import api as review_api
from annotator.best.review import views as review_views

app_name = "best"
urlpatterns = [
    path("projects/<int:project_id>/best/", views.video_list, name="list"),
    path(
        "projects/<int:project_id>/best/consolidate/",
        views.start_project_consolidation,
        name="consolidate-all",
    ),
    path("videos/<int:video_id>/best/", views.play_best, name="play"),
    path("videos/<int:video_id>/best/consolidate/", views.start_video_consolidation, name="consolidate"),
    path(
        "api/projects/<int:project_id>/consolidate/",
        api.ConsolidateProjectView.as_view(),
        name="api-consolidate-all",
    ),
    path(
        "api/videos/<int:video_id>/consolidate/", api.ConsolidateVideoView.as_view(), name="api-consolidate"
    ),
    path("api/videos/<int:video_id>/best/", api.BestVersionListView.as_view(), name="api-versions"),
    path("api/best/<int:best_id>/", api.BestVersionDetailView.as_view(), name="api-version"),
    path("api/best/<int:best_id>/tracks/", api.BestTracksView.as_view(), name="api-tracks"),
    path("api/best/<int:best_id>/objects/", api.BestObjectsView.as_view(), name="api-objects"),
    path("projects/<int:project_id>/best/disputes/", review_views.dispute_list, name="disputes"),
    path("videos/<int:video_id>/review/", review_views.review_page, name="review"),
    path("ground-truths/<int:ground_truth_id>/gold/", review_views.toggle_gold, name="gold"),
    path(
        "api/projects/<int:project_id>/disputes/",
        review_api.DisputeListView.as_view(),
        name="api-project-disputes",
    ),
    path("api/videos/<int:video_id>/disputes/", review_api.DisputeListView.as_view(), name="api-disputes"),
    path(
        "api/videos/<int:video_id>/disputes/<slug:dispute_key>/",
        review_api.DisputeDetailView.as_view(),
        name="api-dispute",
    ),
    path("api/videos/<int:video_id>/rulings/", review_api.RulingListView.as_view(), name="api-rulings"),
    path("api/rulings/<int:ruling_id>/", review_api.RulingDetailView.as_view(), name="api-ruling"),
    path(
        "api/videos/<int:video_id>/gold/", review_api.GoldStretchListView.as_view(), name="api-gold-stretches"
    ),
    path("api/gold/<int:stretch_id>/", review_api.GoldStretchDetailView.as_view(), name="api-gold-stretch"),
    path("api/ground-truths/<int:ground_truth_id>/gold/", review_api.SetGoldView.as_view(), name="api-gold"),
]
