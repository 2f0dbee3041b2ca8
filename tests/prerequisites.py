"""What a test does when something that it needs is not on this machine."""

import os

import pytest

# .ci/run sets this, since it provides every server, reader, model and sample.
NOTHING_MAY_SKIP = bool(os.environ.get("SHOALMARK_REQUIRE_SERVERS"))


def skip_or_fail(reason):
    (pytest.fail if NOTHING_MAY_SKIP else pytest.skip)(reason)
