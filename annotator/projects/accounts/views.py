from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordResetForm
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from rest_framework.authtoken.models import Token

from annotator.common.forms import require_form
from annotator.common.rate_limits import client_address
from annotator.projects import rate_limits, services
from annotator.projects.access import signed_in_user
from annotator.projects.accounts import links
from annotator.projects.forms import EmailForm, SignInForm, SignUpForm


class SignInView(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    http_method_names = ["get", "post"]
    extra_context = {"needs_setup": links.needs_setup}


class ChangePasswordView(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "form.html"
    title = "Change your password"
    http_method_names = ["get", "post"]
    success_url = reverse_lazy("accounts:account")
    success_message = "Your password is changed."

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        rate_limits.count_password_attempt(request, signed_in_user(request).username)
        return super().post(request, *args, **kwargs)


@method_decorator(rate_limits.limit_link_guesses, name="dispatch")
class ResetPasswordView(auth_views.PasswordResetConfirmView):
    template_name = "accounts/reset_confirm.html"
    http_method_names = ["get", "post"]
    post_reset_login = True
    success_url = reverse_lazy("projects:list")

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        return super().render_to_response(context, status=200 if self.validlink else 404, **options)


@login_not_required
@require_form
def request_password_reset(request: HttpRequest) -> HttpResponse:
    # The link is never built from the Host header, which whoever asks for the mail controls.
    can_mail = bool(settings.EMAIL_HOST and settings.PUBLIC_URL)
    form = PasswordResetForm(request.POST or None)
    if can_mail and form.is_valid():
        rate_limits.RESETS_ASKED.count(client_address(request))
        rate_limits.RESETS_MAILED.count(form.cleaned_data["email"].casefold())
        address = urlsplit(settings.PUBLIC_URL)
        form.save(
            domain_override=address.netloc,
            use_https=address.scheme == "https",
            subject_template_name="accounts/reset_subject.txt",
            email_template_name="accounts/reset_mail.txt",
        )
        messages.success(request, "If an account has that address, a reset link is on its way.")
        return redirect("accounts:sign-in")
    return render(request, "accounts/reset.html", {"form": form, "can_mail": can_mail})


def _dead_link_page(request: HttpRequest, why: str) -> HttpResponse:
    return render(request, "accounts/dead_link.html", {"why": why}, status=404)


@login_not_required
@require_form
@rate_limits.limit_link_guesses
def create_first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not links.is_valid_setup_token(token):
        return _dead_link_page(request, "A set-up link works once, to create the first admin.")
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        form.instance.is_superuser = True
        login(request, form.save())
        return redirect("projects:list")
    context = {
        "form": form,
        "title": "Welcome to Shoalmark",
        "lead": "Create the site admin's account. You can then add video and invite people.",
        "action": "Create account",
    }
    return render(request, "form.html", context)


@login_not_required
@require_form
@rate_limits.limit_link_guesses
def join_project(request: HttpRequest, token: str) -> HttpResponse:
    invitation = services.open_invitations().filter(token=token).first()
    if invitation is None:
        return _dead_link_page(request, "This invitation has expired or been used up. Ask for a new one.")
    form = SignUpForm(request.POST or None)
    signed_in = request.user.is_authenticated
    if request.method == "POST" and (signed_in or form.is_valid()):
        # Hashing a password is slow, so it stays outside the transaction.
        user = signed_in_user(request) if signed_in else form.save(commit=False)
        with transaction.atomic():
            user.save()
            services.accept_invitation(invitation, user)
        login(request, user)
        return redirect("projects:home", invitation.project_id)
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


@require_form
def account_page(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST or None, instance=signed_in_user(request))
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("accounts:account")
    context: dict[str, Any] = {
        "form": form,
        "token": Token.objects.filter(user=signed_in_user(request)).first(),
    }
    return render(request, "accounts/account.html", context)


@require_POST
@never_cache
def create_api_token(request: HttpRequest) -> HttpResponse:
    with transaction.atomic():
        Token.objects.filter(user=signed_in_user(request)).delete()
        token = Token.objects.create(user=signed_in_user(request))
    return render(request, "accounts/token.html", {"key": token.key})


@require_POST
def revoke_api_token(request: HttpRequest) -> HttpResponse:
    Token.objects.filter(user=signed_in_user(request)).delete()
    messages.success(request, "Your API token no longer works.")
    return redirect("accounts:account")
