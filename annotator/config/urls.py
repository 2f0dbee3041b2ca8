from django.urls import include, path

urlpatterns = [
    path("", include("annotator.site.urls")),
    path("", include("games.urls")),
    path("", include("games.flash.urls")),
    path("", include("games.flash.bonus.urls")),
    path("", include("games.match.urls")),
    path("", include("annotator.exchange.urls")),
    path("", include("annotator.species.urls")),
    path("", include("annotator.species.cleaning.urls")),
    path("", include("annotator.species.experts.urls")),
    path("", include("annotator.work.urls")),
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
