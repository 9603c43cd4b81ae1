"""Tests the HTML report in real Chromium. Run with pytest, after `cargo build`; THE_LOOP overrides the binary path."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

PROJECT_ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("THE_LOOP", PROJECT_ROOT / "target/debug/the-loop")).resolve()
HTML_INJECTION_HEADING = "Requirement: <script>document.title = 'ran'</script> \\<img src=x onerror=alert(1)>"
PASSING_ITEM, WAITING_ITEM, BLOCKED_ITEM = "issue-7-csv-export", "issue-9-double-reminder", "issue-10-share-links"
# Enough items to collapse the list and overflow the table. Each awaits an approval and fails at a later node.
COPIED_ITEMS = [f"issue-{number}" for number in range(20, 60)]
ALL_ITEMS = [PASSING_ITEM, WAITING_ITEM, BLOCKED_ITEM, *COPIED_ITEMS, "fines"]
MOBILE_WIDTH = 390


@dataclass(frozen=True)
class ReportFixture:
    root: Path
    page: Page

    def write_file(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def run_git(self, command_line: str) -> str:
        command = ["git", "-c", "user.name=Ines", "-c", "user.email=ines@example.com", *command_line.split()]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self) -> None:
        for command_line in ["init --initial-branch=main", "add --all", "commit --message=all"]:
            self.run_git(command_line)

    def open_report(self, command_line: str = "check --all", fragment: str = "") -> Page:
        """Regenerates the report at the same path and reloads it with the URL `fragment`."""
        report = self.root.parent / "report.html"
        result = subprocess.run(
            [BINARY, *command_line.split(), "--format=html"], cwd=self.root, capture_output=True, check=False
        )
        report.write_bytes(result.stdout)
        self.page.goto("about:blank")
        self.page.goto(report.as_uri() + fragment)
        return self.page


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def fixture(browser: Browser, tmp_path: Path) -> Iterator[ReportFixture]:
    """Fails the test on a console message, a script error or a request for any URL other than the report."""
    page, events = browser.new_page(), list[str]()
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("request", lambda request: events.append(request.url.partition("#")[0]))
    fixture = ReportFixture(shutil.copytree(PROJECT_ROOT / "examples", tmp_path / "shed"), page)
    for item_name in COPIED_ITEMS:
        fixture.write_file(f"docs/specs/{item_name}/design.md", "## Architecture\n\nOne route.\n")
        fixture.write_file(
            f"docs/specs/{item_name}/requirements.md",
            (fixture.root / f"docs/specs/{PASSING_ITEM}/requirements.md").read_text(),
        )
    fixture.write_file("openspec/changes/fines/proposal.md", "## Why\n\nLate tools.\n\n## What Changes\n\nFines.\n")
    fixture.write_file(
        "openspec/changes/fines/specs/fines/spec.md", f"## ADDED Requirements\n\n### {HTML_INJECTION_HEADING}\n"
    )
    fixture.write_file("openspec/changes/fines/tasks/WP01-count.md", "---\ntitle: Count <b>days</b>\n---\n")
    # copytree preserves mtimes, and results older than their test file are reported as inconclusive.
    (fixture.root / "results.xml").touch()
    yield fixture
    page.close()
    assert set(events) == {(tmp_path / "report.html").as_uri()}


def assert_visible_items(page: Page, names: list[str]) -> None:
    expect(page.locator("details:visible > summary > b")).to_have_text(names)
    expect(page.locator(".grid tbody tr:visible th")).to_have_text(names)
    expect(page.locator("#shown")).to_contain_text(f"{len(names)} of ")


def locate_item(page: Page, name: str) -> Locator:
    return page.locator(f'[id="item={name}"]')


def is_unobscured(locator: Locator) -> bool:
    """Returns whether the element's center is in the viewport and not covered by another element."""
    script = """(element) => {
        const box = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    }"""
    return bool(locator.evaluate(script))


@pytest.mark.parametrize("width", [MOBILE_WIDTH, 800, 1280])
def test_item_link_is_stable_across_reports(fixture: ReportFixture, width: int) -> None:
    fixture.page.set_viewport_size({"width": width, "height": 700})
    page = fixture.open_report()
    page.locator(".grid").get_by_role("link", name="issue-25").click()
    fragment = page.evaluate("location.hash")
    shutil.rmtree(fixture.root / "docs/specs/issue-21")
    fixture.open_report(fragment=fragment)
    expect(page.locator("details[open]:has(:focus) b").first).to_have_text("issue-25")
    assert is_unobscured(locate_item(page, "issue-25").locator("summary b"))
    expect(fixture.open_report(fragment="#item=issue-21").locator("#why")).to_have_text(
        "This report has no item issue-21."
    )


def test_filters_are_stored_in_url_and_history(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    page.select_option("#state", "block")
    page.locator("#words").press_sequentially("MERMAID refuses")
    assert_visible_items(page, [BLOCKED_ITEM])
    fragment = page.evaluate("location.hash")
    page.go_back()
    assert_visible_items(page, [BLOCKED_ITEM, *COPIED_ITEMS, "fines"])
    expect(page.locator("#words")).to_have_value("")
    page.go_back()
    assert_visible_items(page, ALL_ITEMS)
    expect(page.locator("#state")).to_have_value("")
    assert_visible_items(fixture.open_report(fragment=fragment), [BLOCKED_ITEM])
    page.goto("about:blank")
    page.go_back()
    assert_visible_items(page, [BLOCKED_ITEM])
    expect(page.locator("#words")).to_have_value("MERMAID refuses")


def test_rules_are_sorted_by_frequency_and_link_to_items(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    expect(page.locator(".tally a").first).to_contain_text("section-missing")
    page.get_by_role("link", name="1 diagram in 1 item(s)").click()
    assert_visible_items(page, [BLOCKED_ITEM])
    expect(page.locator("article:visible")).to_have_count(1)


def test_column_and_node_links_filter_by_failing_node(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    for link in [
        page.locator("thead").get_by_role("link", name="design", exact=True),
        page.get_by_role("link", name="design: 41 item(s)"),
    ]:
        link.first.click()
        assert_visible_items(page, [BLOCKED_ITEM, *COPIED_ITEMS])
        page.keyboard.press("Escape")


def test_wait_filter_includes_blocked_items(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    page.select_option("#state", "wait")
    assert_visible_items(page, [WAITING_ITEM, BLOCKED_ITEM, *COPIED_ITEMS])


@pytest.mark.parametrize("scope_option", ["--through requirements-definition", "--so-far"])
def test_node_counts_exclude_passing_items(fixture: ReportFixture, scope_option: str) -> None:
    page = fixture.open_report(f"check 7 10 {scope_option}")
    expect(page.get_by_role("link", name="requirements-definition: 1 item(s)")).to_be_visible()
    expect(page.get_by_role("link", name="complete: 0 item(s)")).to_be_visible()
    page.select_option("#state", "pass")
    assert_visible_items(page, [PASSING_ITEM])


def test_shared_finding_lists_all_nodes(fixture: ReportFixture) -> None:
    (fixture.root / f"docs/specs/{PASSING_ITEM}/execution-log.md").unlink()
    finding = fixture.open_report("check 7").locator("article", has_text="execution-log.md").first
    expect(finding.locator(".tag")).to_contain_text(["self-review", "critic-review"])


def test_truncation_keeps_errors(fixture: ReportFixture) -> None:
    missing_path_tasks = "".join(f"- [x] Create src/part{number}.py\n" for number in range(99))
    duplicate_tasks = "".join(
        f"- [x] T{number} Do\n- [x] T{number} Do again\n- [x] Cite (R{number + 7})\n" for number in range(99)
    )
    fixture.write_file(
        f"docs/specs/{PASSING_ITEM}/tasks.md",
        f"---\nstatus: approved\n---\n## Task list\n{missing_path_tasks}{duplicate_tasks}- [ ] Open\n",
    )
    page = fixture.open_report("check 7")
    expect(page.get_by_text("lists them all")).to_be_visible()
    expect(page.locator("article").first).to_contain_text("tasks-open")


def test_text_filter_ignores_empty_board_columns(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    page.fill("#words", "planned")
    assert_visible_items(page, ["fines"])
    page.fill("#words", "for_review")
    assert_visible_items(page, [])
    expect(page.locator("#why")).to_contain_text("There is no item with “for_review”")


def test_graph_is_legible_and_fits_mobile_viewport(fixture: ReportFixture) -> None:
    fixture.page.set_viewport_size({"width": MOBILE_WIDTH, "height": 700})
    page = fixture.open_report()
    boxes = page.locator("svg:visible text").evaluate_all(
        "(all) => all.map((element) => element.getBoundingClientRect())"
    )
    assert boxes
    assert all(box["height"] >= 12 and box["left"] >= 0 and box["right"] <= MOBILE_WIDTH for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == MOBILE_WIDTH


def test_table_headers_are_sticky(fixture: ReportFixture) -> None:
    fixture.page.set_viewport_size({"width": MOBILE_WIDTH, "height": 700})
    table = fixture.open_report().locator(".scroll").first
    table.evaluate("(box) => { box.scrollIntoView(); box.scrollTo(150, box.scrollHeight); }")
    assert is_unobscured(table.locator("tbody th").last)
    expect(table.locator("thead")).to_be_in_viewport(ratio=0.3)


def test_enter_opens_the_first_match(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    page.keyboard.press("/")
    page.keyboard.type("issue-4")
    page.keyboard.press("Enter")
    expect(locate_item(page, "issue-40").locator("summary")).to_be_focused()
    expect(locate_item(page, "issue-40")).to_have_attribute("open", "")
    page.keyboard.press("Escape")
    assert_visible_items(page, ALL_ITEMS)


def test_report_shows_commit_diff_and_test_status(fixture: ReportFixture) -> None:
    fixture.commit()
    spec = fixture.root / f"docs/specs/{PASSING_ITEM}/requirements.md"
    spec.write_text(spec.read_text().replace("header row alone", "header row only"))
    page = fixture.open_report("gate --base main --test-results results.xml")
    expect(page.locator("#origin")).to_have_text(f"shed, checked out at {fixture.run_git('rev-parse --short=7 HEAD')}")
    expect(page.locator(".diff ins")).to_contain_text("only")
    expect(page.locator(".proof tbody tr")).to_contain_text(["there is no header"])
    fixture.open_report("check --all --test-results results.xml", f"#item={PASSING_ITEM}")
    expect(locate_item(page, PASSING_ITEM).locator(".proof .part td:nth-of-type(3)")).to_have_text(
        ["passed", "failed", "untested"]
    )


def test_help_renders_inline_code(fixture: ReportFixture) -> None:
    finding = fixture.open_report("check 10").locator("article", has_text="not-locked")
    expect(finding.locator("small code").last).to_have_text("status: approved")
    expect(finding).not_to_contain_text("`")


def test_user_text_is_escaped(fixture: ReportFixture) -> None:
    fixture.write_file("docs/specs/a b&c=#%é/requirements.md", "Words.\n")
    page = fixture.open_report()
    expect(page.locator("samp", has_text=f"### {HTML_INJECTION_HEADING}").first).to_be_visible()
    expect(page.locator(".board li")).to_have_text(["WP01 Count <b>days</b>"])
    assert (page.title(), page.locator("script").count(), page.locator("img").count()) == ("the-loop check: shed", 1, 0)
    page.locator(".grid").get_by_role("link", name="a b&c").click()
    expect(page.locator("details[open]:has(:focus) b").first).to_have_text("a b&c=#%é")


def test_report_follows_color_scheme(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")


def test_filter_persists_on_item_open_and_clears_on_mobile(fixture: ReportFixture) -> None:
    fixture.page.set_viewport_size({"width": MOBILE_WIDTH, "height": 700})
    page = fixture.open_report(fragment="#rule=diagram")
    page.locator(".grid").get_by_role("link", name=BLOCKED_ITEM).click()
    assert_visible_items(page, [BLOCKED_ITEM])
    expect(page.locator("#chosen")).to_contain_text("with diagram")
    page.get_by_role("link", name="Show all").click()
    assert_visible_items(page, ALL_ITEMS)


def test_empty_list_message_is_visible(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    page.fill("#words", "zzzz")
    assert is_unobscured(page.locator("#why"))
    assert_visible_items(
        fixture.open_report(fragment="#rule=approval-missing"), [WAITING_ITEM, BLOCKED_ITEM, *COPIED_ITEMS]
    )


def test_the_first_link_skips_to_the_items(fixture: ReportFixture) -> None:
    page = fixture.open_report()
    for key in ["Tab", "Enter", "Tab"]:
        page.keyboard.press(key)
    expect(locate_item(page, PASSING_ITEM).locator("summary")).to_be_focused()


def test_item_link_resolves_with_duplicate_item_name(fixture: ReportFixture) -> None:
    fixture.write_file(".kiro/specs/issue-25/requirements.md", "Words.\n")
    page = fixture.open_report(fragment="#item=issue-25")
    expect(page.locator("details[open]:has(:focus) b").first).to_contain_text("specs/issue-25")


def test_trace_page_supports_links_and_filter_on_mobile(fixture: ReportFixture) -> None:
    fixture.page.set_viewport_size({"width": MOBILE_WIDTH, "height": 700})
    page = fixture.open_report("trace --all --test-results results.xml", f"#item={PASSING_ITEM}")
    assert is_unobscured(locate_item(page, PASSING_ITEM).locator("tbody .tag").nth(1))
    page.select_option("#state", "block")
    expect(page.locator("details:visible > summary > b")).to_have_text([PASSING_ITEM])


def test_weakened_requirement_has_warning_style(fixture: ReportFixture) -> None:
    fixture.commit()
    spec = fixture.root / f"docs/specs/{PASSING_ITEM}/requirements.md"
    spec.write_text(spec.read_text().replace("SHALL answer", "MAY answer"))
    expect(fixture.open_report("diff --base main").locator("summary .tag.warn")).to_have_text("1 requirement weakened")
