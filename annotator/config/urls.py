from django.urls import include, path

handler500 = "annotator.common.middleware.handle_server_error"
urlpatterns = [
    path("", include("annotator.site.urls")),
    path("", include("games.urls")),
    path("", include("games.flash.urls")),
    path("", include("games.flash.bonus.urls")),
    path("", include("games.match.urls")),
    path("", include("annotator.challenges.urls")),
    path("", include("annotator.evaluation.urls")),
    path("", include("annotator.exchange.urls")),
    path("", include("annotator.surveys.urls")),
    path("", include("annotator.learning.urls")),
    path("", include("annotator.behaviours.urls")),
    path("", include("annotator.species.urls")),
    path("", include("annotator.work.urls")),
    path("", include("annotator.comments.urls")),
    path("", include("annotator.clicks.urls")),
    path("", include("annotator.assist.urls")),
    path("", include("annotator.best.urls")),
    path("", include("annotator.best.releases.urls")),
    path("", include("annotator.best.quality.urls")),
    path("", include("annotator.groundtruth.urls")),
    path("", include("annotator.videos.urls")),
    path("", include("annotator.jobs.urls")),
    path("", include("annotator.projects.urls")),
    path("", include("annotator.projects.accounts.urls")),
]
