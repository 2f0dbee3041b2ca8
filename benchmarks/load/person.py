"""What all simulated people share."""

import random
import threading
import traceback


class Person(threading.Thread):
    """Goes on with `act` until `closing` is set, and remembers all that the server has acknowledged."""

    def __init__(self, browser, closing, arrives_after=0):
        super().__init__(daemon=True)
        self.browser, self.closing, self.arrives_after = browser, closing, arrives_after
        self.random, self.trouble = random.Random(self.name), None

    def run(self):
        try:
            self.closing.wait(self.arrives_after)
            while not self.closing.is_set():
                self.act()
        except Exception:
            self.trouble = traceback.format_exc(limit=-2)

    def pause(self, shortest, longest):
        """False once it is time to go."""
        return not self.closing.wait(self.random.uniform(shortest, longest))

    def act(self):
        raise NotImplementedError

    def audit(self):
        """Yields each way in which the database differs from what was acknowledged."""
        raise NotImplementedError


def differences(what, acknowledged, stored):
    """Both are dictionaries."""
    if lost := [key for key in acknowledged if key not in stored]:
        yield f"{len(lost)} acknowledged {what} are lost, such as {lost[0]}"
    if extra := [key for key in stored if key not in acknowledged]:
        yield f"{len(extra)} {what} were never acknowledged, such as {extra[0]}"
    if wrong := [key for key in acknowledged.keys() & stored if acknowledged[key] != stored[key]]:
        yield f"{len(wrong)} {what} differ: {wrong[0]} is {stored[wrong[0]]}, not {acknowledged[wrong[0]]}"
