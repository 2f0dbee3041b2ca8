from django.urls import path

from annotator.best.review import api, views

urlpatterns = [
    path("projects/<int:project_id>/best/disputes/", views.dispute_list, name="disputes"),
    path("videos/<int:video_id>/review/", views.review, name="review"),
    path("ground-truths/<int:ground_truth_id>/gold/", views.set_gold, name="gold"),
    path("api/projects/<int:project_id>/disputes/", api.Disputes.as_view(), name="api-project-disputes"),
    path("api/videos/<int:video_id>/disputes/", api.Disputes.as_view(), name="api-disputes"),
    path(
        "api/videos/<int:video_id>/disputes/<slug:dispute_key>/",
        api.DisputeDetail.as_view(),
        name="api-dispute",
    ),
    path("api/videos/<int:video_id>/rulings/", api.Rulings.as_view(), name="api-rulings"),
    path("api/rulings/<int:ruling_id>/", api.RulingDetail.as_view(), name="api-ruling"),
    path("api/videos/<int:video_id>/gold/", api.GoldStretches.as_view(), name="api-gold-stretches"),
    path("api/gold/<int:stretch_id>/", api.GoldStretchDetail.as_view(), name="api-gold-stretch"),
    path("api/ground-truths/<int:ground_truth_id>/gold/", api.Gold.as_view(), name="api-gold"),
]
