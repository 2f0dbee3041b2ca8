from django.urls import path

from annotator.comments import api, views

COMMENT = "videos/<int:video_id>/comments/<slug:comment_key>/"

app_name = "comments"
urlpatterns = [
    path("projects/<int:project_id>/comments/", views.comment_list, name="list"),
    path(f"{COMMENT}resolve/", views.comment_resolve, name="resolve"),
    path("api/ground-truths/<int:ground_truth_id>/comments/", api.CommentListView.as_view(), name="api-list"),
    path(f"api/{COMMENT}", api.CommentDetailView.as_view(), name="api-one"),
    path(f"api/{COMMENT}replies/", api.ReplyListView.as_view(), name="api-replies"),
]
