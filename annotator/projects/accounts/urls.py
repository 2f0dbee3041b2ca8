from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from annotator.projects.accounts import views

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("setup/<slug:token>/", views.setup, name="setup"),
    path("join/<slug:token>/", views.join, name="join"),
    path("reset/", views.ask_for_reset, name="reset"),
    path("reset/<slug:uidb64>/<slug:token>/", views.ChooseNewPassword.as_view(), name="reset-confirm"),
    path("account/", views.account, name="account"),
    path("account/password/", views.ChangePassword.as_view(), name="password"),
    path("account/token/", views.new_token, name="new-token"),
    path("account/token/revoke/", views.revoke_token, name="revoke-token"),
]
