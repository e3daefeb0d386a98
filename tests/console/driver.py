"""A console in a real Chromium, on a network that a test controls."""

import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PAGES = ("intents", "entities", "try", "inbox", "quality", "history", "settings")
WRITES = ("UpsertIntents", "LabelMessages")
SECONDS = 60
# Chromium would otherwise look for updates and the like.
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=1000 * SECONDS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


class Network:
    """Latency is a request that is held until the test lets it go, so no test sleeps."""

    def __init__(self, page):
        self.calls, self.held, self._rules = [], [], {}
        page.route("**/intentd.v1.IntentService/*", self._handle)

    def _handle(self, route):
        method = route.request.url.rpartition("/")[2]
        self.calls.append((method, route.request.post_data_json))
        self._rules.get(method, lambda own: own.continue_())(route)

    def _set(self, methods, rule):
        self._rules |= dict.fromkeys(methods or WRITES, rule)

    def hold(self, *methods):
        self._set(methods, lambda route: self.held.append(route))

    def drop(self, *methods):
        self._set(methods, lambda route: route.abort())

    def lose_replies(self, *methods):
        self._set(methods, lambda route: (route.fetch(), route.abort()))

    def refuse(self, *methods):
        error = {"code": "internal", "message": "See the log."}
        self._set(methods, lambda route: route.fulfill(status=500, json=error))

    def heal(self):
        self._rules.clear()
        while self.held:
            self.held.pop(0).continue_()

    def sent(self, method):
        return [request for name, request in self.calls if name == method]


class Console:
    def __init__(self, page, url):
        self.page, self.url, self.keyboard = page, url, page.keyboard
        self.network = Network(page)
        self.main, self.dialog = page.locator("main"), page.locator("dialog")
        self.status, self.notices = page.locator("footer .progress"), page.locator(".notices")
        self.messages = page.locator(".message")

    def open(self, bot="", place="intents"):
        self.page.goto(f"{self.url}#/{bot}/{place}" if bot else self.url)
        expect(self.page.locator("h1")).to_be_visible()

    def go(self, name):
        self.page.locator("nav").get_by_role("link", name=name).click()
        expect(self.page.locator("h1")).to_have_text(name.removeprefix("All ").capitalize())

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True).last

    def press(self, name, within=None):
        self.button(name, within).click()

    def confirm(self, name):
        self.press(name, self.dialog)
        expect(self.dialog).to_have_count(0)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).last.select_option(option)

    def pick(self, name):
        self.dialog.get_by_role("option", name=name, exact=True).click()

    def upload(self, name, content):
        data = content.encode() if isinstance(content, str) else content
        file = {"name": name, "mimeType": "text/plain", "buffer": data}
        self.page.locator("input[type=file]").set_input_files(file)

    def choose_intent(self, name):
        self.page.locator(".master").get_by_text(name, exact=True).click()
        expect(self.page.locator(".detail h2")).to_have_text(name)

    def example(self, text):
        return self.page.locator(".example").filter(has=self.field(f"Select {text}"))

    def message(self, text):
        return self.messages.filter(has=self.field(f"Select {text}"))

    def examples(self):
        fields = self.page.locator(".example:not(.gone) textarea")
        return fields.evaluate_all("all => all.map(one => one.value)")

    def select_words(self, row, words):
        row.locator("textarea").evaluate(
            """(field, words) => {
                field.focus();
                const start = field.value.indexOf(words);
                field.setSelectionRange(start, start + words.length);
            }""",
            words,
        )

    def until(self, check):
        """Unlike a sleep, this lets the network's rules run."""
        deadline = time.monotonic() + SECONDS
        while not check():
            assert time.monotonic() < deadline, "timed out"
            self.page.wait_for_timeout(20)

    def poll(self):
        """As when the owner comes back to the tab."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def reconnect(self):
        self.network.heal()
        self.page.evaluate("dispatchEvent(new Event('online'))")

    def saved(self, text=""):
        """Wait until nothing is on its way."""
        expect(self.status.locator("strong.good")).to_be_visible()
        expect(self.status).to_contain_text(text)
