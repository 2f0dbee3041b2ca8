"""Links that open an account: the first admin's set-up link, and password resets."""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import urlsafe_base64_encode

from annotator.projects.models import User


def needs_setup() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def _setup_token() -> str:
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str:
    """Written out, because `reverse` would load every view into the process that only supervises."""
    return f"/setup/{_setup_token()}/"


def is_valid_setup_token(token: str) -> bool:
    """The link works until there is a site admin."""
    return constant_time_compare(token, _setup_token()) and needs_setup()


def password_reset_path(user: User) -> str:
    """Works once, for three days."""
    encoded = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("accounts:reset-confirm", args=[encoded, default_token_generator.make_token(user)])
