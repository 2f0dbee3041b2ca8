from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.projects.access import require_site_admin, user_of
from annotator.projects.accounts.attempts import count_password
from annotator.projects.models import User
from annotator.projects.views import require_form
from annotator.site.accounts import removal


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self._user = user

    def clean_password(self) -> None:
        if not self._user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")


def _accounts(admin: User) -> QuerySet[User]:
    require_site_admin(admin)
    return User.objects.filter(is_active=True, is_guest=False).order_by("-is_superuser", "username")


@require_GET
def account_list(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()[:254]
    found = _accounts(user_of(request)).filter(Q(username__icontains=query) | Q(email__icontains=query))
    page = Paginator(found, 50).get_page(request.GET.get("page"))
    return render(request, "site/accounts.html", {"page": page, "query": query})


@require_POST
def make_site_admin(request: HttpRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(_accounts(user_of(request)), pk=user_id)
    person.is_superuser = True
    person.save(update_fields=["is_superuser"])
    messages.success(request, f"{person.label} is now a site admin.")
    return redirect("site:accounts")


@require_form
def remove_own(request: HttpRequest) -> HttpResponse:
    return _remove(request, user_of(request))


@require_form
def remove(request: HttpRequest, user_id: int) -> HttpResponse:
    return _remove(request, get_object_or_404(_accounts(user_of(request)), pk=user_id))


def _remove(request: HttpRequest, person: User) -> HttpResponse:
    user, name = user_of(request), person.label
    form = PasswordForm(user, request.POST if request.method == "POST" else None)
    if form.is_bound:
        count_password(request, user.username)
    obstacle = removal.obstacle(person, user)
    if obstacle or not form.is_valid():
        context = {"form": form, "person": person, "own": person == user, "obstacle": obstacle}
        return render(request, "site/remove_account.html", context)
    removal.remove_account(person, user)
    if person == user:
        logout(request)
    messages.success(request, f"The account {name} is removed. Its work stays, without the name.")
    return redirect("accounts:sign-in" if person == user else "site:accounts")
