"""Firefox and WebKit through WebDriver, with as much of Playwright's interface as the tests use.

Playwright drives only its own builds of these two. With this, one test runs in the browsers that people have.
"""
