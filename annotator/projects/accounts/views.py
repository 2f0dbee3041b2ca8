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

from annotator.projects import services
from annotator.projects.access import user_of
from annotator.projects.accounts import attempts, links
from annotator.projects.accounts.forms import EmailForm, SignInForm, SignUpForm
from annotator.projects.clients import client_address
from annotator.projects.views import require_form


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    http_method_names = ["get", "post"]
    extra_context = {"needs_setup": links.needs_setup}


class ChangePassword(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "form.html"
    title = "Change your password"
    http_method_names = ["get", "post"]
    success_url = reverse_lazy("accounts:account")
    success_message = "Your password is changed."

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        attempts.count_password(request, user_of(request).username)
        return super().post(request, *args, **kwargs)


@method_decorator(attempts.secret_link, name="dispatch")
class ChooseNewPassword(auth_views.PasswordResetConfirmView):
    template_name = "accounts/reset_confirm.html"
    http_method_names = ["get", "post"]
    post_reset_login = True
    success_url = reverse_lazy("projects:list")

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        return super().render_to_response(context, status=200 if self.validlink else 404, **options)


@login_not_required
@require_form
def ask_for_reset(request: HttpRequest) -> HttpResponse:
    # The link is never built from the Host header, which whoever asks for the mail controls.
    can_mail = bool(settings.EMAIL_HOST and settings.PUBLIC_URL)
    form = PasswordResetForm(request.POST or None)
    if can_mail and form.is_valid():
        attempts.RESETS_ASKED.count(client_address(request))
        attempts.RESETS_MAILED.count(form.cleaned_data["email"].casefold())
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


def _dead_link(request: HttpRequest, why: str) -> HttpResponse:
    return render(request, "accounts/dead_link.html", {"why": why}, status=404)


@login_not_required
@require_form
@attempts.secret_link
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not links.opens_setup(token):
        return _dead_link(request, "A set-up link works once, to create the first admin.")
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
@attempts.secret_link
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = services.open_invitations().filter(token=token).first()
    if invitation is None:
        return _dead_link(request, "This invitation has expired or been used up. Ask for a new one.")
    form = SignUpForm(request.POST or None)
    signed_in = request.user.is_authenticated
    if request.method == "POST" and (signed_in or form.is_valid()):
        # Hashing a password is slow, so it stays outside the transaction.
        user = user_of(request) if signed_in else form.save(commit=False)
        with transaction.atomic():
            user.save()
            services.accept(invitation, user)
        login(request, user)
        return redirect("projects:home", invitation.project_id)
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


@require_form
def account(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST or None, instance=user_of(request))
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("accounts:account")
    context: dict[str, Any] = {"form": form, "token": Token.objects.filter(user=user_of(request)).first()}
    return render(request, "accounts/account.html", context)


@require_POST
@never_cache
def new_token(request: HttpRequest) -> HttpResponse:
    with transaction.atomic():
        Token.objects.filter(user=user_of(request)).delete()
        token = Token.objects.create(user=user_of(request))
    return render(request, "accounts/token.html", {"key": token.key})


@require_POST
def revoke_token(request: HttpRequest) -> HttpResponse:
    Token.objects.filter(user=user_of(request)).delete()
    messages.success(request, "Your API token no longer works.")
    return redirect("accounts:account")
