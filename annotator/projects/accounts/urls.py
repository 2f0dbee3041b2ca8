from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from annotator.projects.accounts import views

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.SignInView.as_view(), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("setup/<slug:token>/", views.create_first_admin, name="setup"),
    path("join/<slug:token>/", views.join_project, name="join"),
    path("reset/", views.request_password_reset, name="reset"),
    path("reset/<slug:uidb64>/<slug:token>/", views.ResetPasswordView.as_view(), name="reset-confirm"),
    path("account/", views.account_page, name="account"),
    path("account/password/", views.ChangePasswordView.as_view(), name="password"),
    path("account/token/", views.create_api_token, name="new-token"),
    path("account/token/revoke/", views.revoke_api_token, name="revoke-token"),
]
