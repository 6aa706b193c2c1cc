"""The report in a real browser."""

# A chart counts as drawn once a bar, line, slice or dot of it has a size on the screen.
ALL_DRAWN = """() => [...document.querySelectorAll(".chart")]
    .filter((chart) => chart.checkVisibility())
    .map((chart) => [...chart.querySelectorAll(".trace path")])
    .every((paths) => paths.some((path) => path.getBBox().width > 0))"""


class Report:
    def __init__(self, browser, path, width):
        self.faults = []
        self.page = page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.is_navigation_request() or self.faults.append(r.url))
        page.goto(path.as_uri())
        self.wait()

    def wait(self):
        """Playwright's own polling needs `eval`, which the page forbids."""
        for _ in range(1200):
            if self.page.evaluate(ALL_DRAWN):
                return
            self.page.wait_for_timeout(50)
        raise AssertionError(f"a chart was not drawn: {self.faults}")

    def show(self, title):
        self.page.get_by_role("link", name=title, exact=True).click()
        self.page.get_by_role("heading", name=title, level=1, exact=True).wait_for()
        self.wait()
        return self.page.locator("section:visible")

    def card(self, title):
        heading = self.page.get_by_role("heading", name=title, level=2, exact=True)
        return self.page.locator("article:visible").filter(has=heading)

    def headlines(self):
        cards = self.page.locator("article.number:visible").all_inner_texts()
        return {card.split("\n")[0]: card.split("\n")[-1] for card in cards}

    def tooltip(self, mark):
        mark.scroll_into_view_if_needed()
        mark.hover(force=True)
        tooltip = self.page.locator(".hovertext:visible")
        tooltip.wait_for()
        return tooltip.text_content()
