"""The address describes what is shown: Back, reload, links and the keyboard, in a real browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.checks import check

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def long_list(night, tmp_path_factory):
    """Cases 40 down to 1. The even ones skip b, and every third one skips e."""
    folder = tmp_path_factory.mktemp("long")
    rows = [
        f"{case},{step}\n"
        for case in range(40, 0, -1)
        for step in "abcdef"
        if (step, 0) not in (("b", case % 2), ("e", case % 3))
    ]
    (folder / "log.csv").write_text("case_id,activity\n" + "".join(rows))
    check(replace(night[0], source=folder / "log.csv", out=folder / "out"))
    return folder / "out/report.html"


def shown(page):
    """All that the address has to describe."""
    return page.evaluate(
        """() => [
          [...document.querySelectorAll(".case")].map((line) => [line.item.id, line.open]),
          document.querySelectorAll(".beside").length,
          [...new FormData(document.getElementById("controls"))],
          document.getElementById("matching").textContent,
        ]"""
    )


def test_back_reload_and_a_new_tab_all_give_what_the_address_showed(long_list, visit):
    page = visit(long_list)
    seen = [(page.url, shown(page))]
    for act in (
        page.locator(".tile.deviates").click,
        page.get_by_role("button", name="Next", exact=True).click,
        page.locator(".case summary").nth(2).click,
        page.locator(".compare").last.click,
        page.locator(".case summary").first.click,
        lambda: page.get_by_role("searchbox").press_sequentially("24"),
        page.get_by_role("link", name="Show all").click,
        page.locator(".chip").last.click,
    ):
        act()
        seen.append((page.url, shown(page)))
        assert seen[-1][0] != seen[-2][0] and seen[-1][1] != seen[-2][1]
    other = visit(long_list)
    for url, state in reversed(seen):
        expect(page).to_have_url(url)
        assert shown(page) == state
        other.goto(url)
        other.reload()
        assert shown(other) == state
        page.go_back()


def test_a_section_keeps_the_list_and_back_returns_to_the_place(long_list, visit):
    page = visit(long_list, "#verdict=conforms")
    page.get_by_role("link", name="Process", exact=True).click()
    assert page.url.endswith("#verdict=conforms&section=process")
    page.reload()
    expect(page.locator("#process h2")).to_be_in_viewport()
    expect(page.locator(".case")).to_have_count(13)
    page.locator(".chip").first.click()
    expect(page.locator("#cases h2")).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".chip").first).to_be_in_viewport()


@pytest.mark.parametrize("address", ["#kind=foo", "#kind=constructor&order=x&page=-3", "#graph=x&case=y"])
def test_an_address_that_names_nothing_says_so(long_list, visit, address):
    page = visit(long_list, address)
    expect(page.locator("#matching")).to_contain_text("No case")
    assert not any(word in page.locator("#cases").inner_text() for word in ("undefined", "null", "NaN"))


def test_a_case_that_the_filter_leaves_out_is_named(long_list, visit):
    page = visit(long_list, "#verdict=deviates&case=1")
    expect(page.locator("#matching")).to_contain_text("The case 1 does not fit this filter.")
    page.locator("#matching").get_by_role("link", name="1", exact=True).click()
    expect(page.locator(".case[open] .name")).to_have_text(["1"])


def test_rows_show_the_finding_that_was_asked_for_and_an_exact_name_comes_first(long_list, visit):
    page = visit(long_list, "#kind=missing&step=e")
    assert {text.partition(" (")[0] for text in page.locator(".what").all_inner_texts()} == {"e was skipped"}
    page.goto(f"{long_list.as_uri()}#search=1")
    expect(page.locator(".case .name").first).to_have_text("1")


def test_the_keyboard_goes_where_the_page_goes(long_list, visit):
    page = visit(long_list)
    page.locator(".tile.deviates").press("Enter")
    expect(page.locator("#cases h2")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Start the review")).to_be_focused()
    page.get_by_role("button", name="Next", exact=True).press("Enter")
    expect(page.locator(".case summary").first).to_be_focused()
    page.keyboard.press("Space")
    expect(page.locator(".case[open]")).to_have_count(0)
    page.keyboard.press("Enter")
    page.locator(".compare").press("Enter")
    expect(page.get_by_role("button", name="Show this case alone")).to_be_focused()
    page.get_by_role("link", name="Link to this case").press("Enter")
    expect(page.locator(".case[open] summary")).to_be_focused()
