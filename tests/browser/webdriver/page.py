"""Pages, locators and expectations. As in Playwright, whatever acts or expects waits until it can."""

import json
import re
import time
from base64 import b64decode
from functools import partialmethod
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urljoin

from selenium.common import exceptions
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.mouse_button import MouseButton
from selenium.webdriver.support.select import Select

FIND = (Path(__file__).parent / "find.js").read_text()
PATIENCE_SECONDS = 90  # some waits are for a real job, on a machine that may be busy
# What a page raises while it is being drawn anew, or left for another.
PASSING_FAULTS = (
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
    exceptions.JavascriptException,
    exceptions.NoSuchElementException,
    exceptions.NoSuchFrameException,
    exceptions.StaleElementReferenceException,
)
FETCH = """async (address) => {
    const bytes = new Uint8Array(await (await fetch(address)).arrayBuffer());
    return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}"""


def wait_until(look, accepts, what, timeout=None):
    """The first thing that `look` gives and `accepts` accepts. `timeout` is in milliseconds."""
    deadline = time.monotonic() + max(PATIENCE_SECONDS, (timeout or 0) / 1000)
    while True:
        try:
            if accepts(seen := look()):
                return seen
        except PASSING_FAULTS as fault:
            seen = fault
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited in vain for {what}. Last seen: {seen!r}")
        time.sleep(0.05)


def as_pattern(text):
    """A string stays as it is, and a regular expression becomes what find.js takes for one."""
    if not isinstance(text, re.Pattern):
        return text
    return {"pattern": text.pattern, "flags": "i" if text.flags & re.IGNORECASE else ""}


class Keyboard:
    def __init__(self, driver):
        self.driver = driver

    def press(self, chord):
        """Takes Playwright's names, such as "f", "ArrowLeft" and "Control+z"."""
        keys = [self._key(name) for name in re.split(r"\+(?=.)", chord)]
        actions = ActionChains(self.driver, duration=0)
        for key in keys:
            actions.key_down(key)
        for key in reversed(keys):
            actions.key_up(key)
        actions.perform()

    def type(self, text):
        ActionChains(self.driver, duration=0).send_keys(text).perform()

    @staticmethod
    def _key(name):
        name = name.removeprefix("Digit")
        if len(name) == 1:
            return name
        # WebDriver's ENTER is the one on the number pad.
        return Keys.RETURN if name == "Enter" else getattr(Keys, re.sub(r"\B(?=[A-Z])", "_", name).upper())


class Mouse:
    def __init__(self, driver):
        self.driver, self.place = driver, (0, 0)

    def move(self, x, y):
        self.place = round(x), round(y)
        self._perform(lambda pointer: pointer.move_to_location(*self.place))

    def down(self):
        self._perform(lambda pointer: pointer.pointer_down())

    def up(self):
        self._perform(lambda pointer: pointer.pointer_up())

    def click(self, x, y, button="left"):
        self.place, number = (round(x), round(y)), getattr(MouseButton, button.upper())
        self._perform(lambda pointer: pointer.move_to_location(*self.place).click(button=number))

    def wheel(self, across, down):
        actions = ActionChains(self.driver, duration=0).w3c_actions
        actions.wheel_action.scroll(*self.place, across, down)
        actions.perform()

    def _perform(self, gesture):
        actions = ActionChains(self.driver, duration=0).w3c_actions
        gesture(actions.pointer_action)
        actions.perform()


class Scope:
    """A page, or elements of one, in which to look for others."""

    def __init__(self, page, steps=()):
        self.page, self.steps = page, steps

    def locator(self, css, has_text=None):
        found = self._then("css", css)
        return found if has_text is None else found.filter(has_text=has_text)

    def get_by_role(self, role, name=None, exact=False):
        return self._then("role", role, as_pattern(name), exact)

    def get_by_label(self, text, exact=False):
        return self._then("label", as_pattern(text), exact)

    def get_by_text(self, text, exact=False):
        return self._then("text", as_pattern(text), exact)

    def _then(self, *step):
        return Locator(self.page, (*self.steps, step))


class Page(Scope):
    def __init__(self, driver, address, viewport, errors):
        super().__init__(self)
        self.driver, self.address, self.errors = driver, address, errors
        self.keyboard, self.mouse = Keyboard(driver), Mouse(driver)
        self.request = SimpleNamespace(get=self._fetch)
        self.context = SimpleNamespace(add_cookies=self._add_cookies)
        driver.set_script_timeout(PATIENCE_SECONDS)
        self.set_viewport_size(viewport)

    @property
    def url(self):
        return self.driver.current_url

    def set_viewport_size(self, size):
        """Firefox's window is never narrower than about 500 pixels."""
        across, down = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_size(size["width"] + across, size["height"] + down)

    def goto(self, address):
        self.driver.get(urljoin(self.address, address))

    def reload(self):
        self.driver.refresh()

    def go_back(self):
        self.driver.back()

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))

    def evaluate(self, script, argument=None):
        """The value of an expression, or of a function called with the argument. A promise is awaited."""
        value, errors = self.driver.execute_script(
            f"""{FIND}
            const given = ({script});
            return Promise.resolve(typeof given === "function" ? given(arguments[0]) : given)
                .then((value) => [value ?? null, window.scriptErrors.splice(0)]);""",
            argument,
        )
        self.errors += errors
        return value

    def wait_for_function(self, script):
        wait_until(lambda: self.evaluate(script), bool, script)

    def wait_for_selector(self, css):
        self.locator(css).first.wait_for()

    def wait_for_timeout(self, milliseconds):
        time.sleep(milliseconds / 1000)

    def _add_cookies(self, cookies):
        self.goto("/health/")  # WebDriver sets cookies only for the site on show
        for cookie in cookies:
            self.driver.add_cookie({"name": cookie["name"], "value": cookie["value"], "path": "/"})

    def _fetch(self, address):
        body = b64decode(self.evaluate(FETCH, address))
        return SimpleNamespace(body=lambda: body, text=body.decode)


class Locator(Scope):
    def __repr__(self):
        return " > ".join(" ".join(map(str, step)) for step in self.steps)

    @property
    def first(self):
        return self.nth(0)

    @property
    def last(self):
        return self.nth(-1)

    def nth(self, index):
        return self._then("nth", index)

    def filter(self, has_text):
        return self._then("hasText", as_pattern(has_text))

    def evaluate_all(self, script):
        return self.page.evaluate(f"(steps) => ({script})(find(steps))", self.steps)

    def evaluate(self, script):
        return self.wait_for_value(script, lambda _: True, "it")

    def wait_for_value(self, script, accepts, what, timeout=None):
        """Waits until there is just one element, and `accepts` what the script makes of it."""
        [value] = wait_until(
            lambda: self.evaluate_all(f"(found) => Promise.all(found.map((each) => ({script})(each)))"),
            lambda values: len(values) == 1 and accepts(values[0]),
            f"{what} of one {self}",
            timeout,
        )
        return value

    def wait_for(self):
        self.wait_for_value("isVisible", bool, "the sight")

    def count(self):
        return self.evaluate_all("(found) => found.length")

    def get_attribute(self, name):
        return self.evaluate(f"(element) => element.getAttribute({json.dumps(name)})")

    input_value = partialmethod(evaluate, "(field) => field.value")
    inner_text = partialmethod(evaluate, "(element) => element.innerText")
    bounding_box = partialmethod(evaluate, "(element) => element.getBoundingClientRect().toJSON()")

    def click(self, position=None, timeout=None):
        if position is None:
            self._act(lambda element: element.click(), timeout)
            self.page.wait_for_function("!window.isSubmitting")  # WebKit's driver does not wait for the reply
        else:
            box = self.bounding_box()
            self.page.mouse.click(box["x"] + position["x"], box["y"] + position["y"])

    def check(self):
        self._act(lambda box: box.is_selected() or box.click())

    def select_option(self, option):
        """By its value or its text."""

        def choose(element):
            menu = Select(element)
            values = [each.get_attribute("value") for each in menu.options]
            (menu.select_by_value if option in values else menu.select_by_visible_text)(option)

        self._act(choose)

    def fill(self, text):
        self.wait_for()
        self.evaluate("(field) => { field.focus(); field.select() }")
        self.page.keyboard.type(text or Keys.BACKSPACE)

    def press(self, chord):
        self.wait_for()
        self.evaluate("(element) => element.focus()")
        self.page.keyboard.press(chord)

    def set_input_files(self, paths):
        paths = paths if isinstance(paths, list) else [paths]
        self.evaluate("(chooser) => chooser").send_keys("\n".join(map(str, paths)))

    def _act(self, action, timeout=None):
        def attempt():
            usable = "(each) => isVisible(each) && !each.disabled && each"
            action(self.wait_for_value(usable, bool, "the use", timeout))

        wait_until(attempt, lambda _: True, f"{self} to answer", timeout)


class Expectation:
    def __init__(self, locator, holds=True):
        self.locator, self.holds = locator, holds

    def __getattr__(self, name):
        if not name.startswith("not_"):
            raise AttributeError(name)
        return getattr(Expectation(self.locator, holds=False), name.removeprefix("not_"))

    def to_have_count(self, count):
        wait_until(self.locator.count, lambda seen: (seen == count) == self.holds, f"{count} {self.locator}")

    def to_be_visible(self):
        wait_until(
            lambda: self.locator.evaluate_all("(found) => found.map(isVisible)"),
            lambda seen: seen == [True] if self.holds else not any(seen),
            f"{self.locator} to {'show' if self.holds else 'go'}",
        )

    def to_be_hidden(self):
        self.not_to_be_visible()

    def to_be_enabled(self):
        self._expect("(each) => !each.disabled", True)

    def to_be_focused(self):
        self._expect("(each) => each === document.activeElement", True)

    def to_have_attribute(self, name, value):
        self._expect(f"(each) => each.getAttribute({json.dumps(name)})", value)

    def to_have_value(self, value):
        self._expect("(each) => each.value", value)

    def to_have_text(self, text):
        self._expect("(each) => tidy(each.textContent)", text)

    def to_contain_text(self, text, ignore_case=False):
        flags = re.IGNORECASE if ignore_case else 0
        self.to_have_text(text if isinstance(text, re.Pattern) else re.compile(re.escape(text), flags))

    def _expect(self, script, wanted):
        def accepts(seen):
            found = wanted.search(seen or "") if isinstance(wanted, re.Pattern) else seen == wanted
            return bool(found) == self.holds

        self.locator.wait_for_value(script, accepts, f"{'' if self.holds else 'other than '}{wanted!r}")
