"""Deciding on the pages, in Chromium."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from commands import brisk, redraw
from deciding import saved
from playwright.sync_api import expect
from worlds import dumps_of, joined, write_frames

from refbank.bank.reader import open_bank
from refbank.demo import SCENES, write_run

pytest_plugins = ["browser", "deciding"]


def summed_up(path):
    return [(own["run"], own["action"]) for own in json.loads(path.read_text())["decisions"]]


def drag(page, frame, start, end):
    """From one pixel of the dump to another, both included."""
    frame.wait_for_selector("#viewer[aria-busy=false] #panes.dragging")
    canvas = frame.locator("#panes canvas").first.bounding_box()
    place = frame.evaluate("placement(firstCanvas())")
    for (x, y), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(
            *(canvas[axis] + place[axis] + (at + 0.5) * place["scale"] for axis, at in (("x", x), ("y", y)))
        )
        then()


def test_a_build_is_settled_from_its_pages_and_ends_green(visit, project):
    page = visit(project.out / "index.html")
    page.get_by_label("Tick seam").check()
    page.get_by_role("button", name="Pin failure").click()
    page.locator("#rows li", has_text="run new-look").get_by_role("link").click()
    page.get_by_role("button", name="Replace reference").click()
    page.keyboard.press("a")  # in place of that
    page.keyboard.press("u")
    expect(page.locator("#rows .marked")).to_have_count(2)
    file = saved(page, project.root)
    expect(page.locator("#decisions-saved")).to_be_visible()
    assert summed_up(file) == [("new-look", "variant"), ("seam", "pin")]
    assert "seam is now a known failure" in project.apply(file)
    shutil.rmtree(project.runs / "other")
    assert project.analyze().exit_code == 0
    page.reload()
    expect(page.locator("#list-decisions")).to_have_text("No decisions")  # they were about the old verdicts


def test_a_box_dragged_on_upscaled_and_bordered_dumps_is_ignored_in_the_references_pixels(visit, project):
    def with_clock(picture):
        picture = picture.copy()
        picture[200:210, 20:50] = 0xFF00FF
        return np.pad(picture.repeat(2, 0).repeat(2, 1), 16)

    write_run(project.runs / "clock", "PLAY-1", brisk("PLAY-1"))
    redraw(project.runs / "clock", with_clock)
    assert project.analyze("clock").exit_code == 1
    page = visit(project.root / "clock" / "vision-review.html", viewport={"width": 1280, "height": 1100})
    page.keyboard.press("2")
    page.keyboard.press("i")
    drag(page, page, (115, 435), (56, 416))
    expect(page.locator("#own-marks")).to_contain_text("ignore 30 × 10 at 20, 200")  # noqa: RUF001
    expect(page.locator("#pointer")).to_have_text("x 20, y 200")
    page.keyboard.press("d")
    page.get_by_label("Why").fill("the <i>clock")
    page.keyboard.press("Escape")
    assert "clock is now validated" in project.apply(saved(page, project.root))
    (ignored,) = open_bank(project.references / ".refbank").profile.ignore
    assert (ignored.name, ignored.boxes, ignored.scenes) == (
        "the <i>clock",
        ((20, 200, 30, 10),),
        ("PLAY-1",),
    )


def test_one_box_is_dragged_for_all_ticked_runs_that_the_filter_shows(visit, analyzed, tmp_path):
    page = visit(analyzed.out / "index.html")
    page.locator("#tick-all").check()
    page.select_option("#family", "PLAY")
    page.locator("#rulings").get_by_role("button", name="Accept as variant").click()
    page.get_by_role("button", name="Clear", exact=True).click()
    page.get_by_role("button", name="Ignore a box").click()
    drag(page, page.wait_for_selector("#picker iframe").content_frame(), (10, 10), (39, 29))
    expect(page.locator("#picker")).to_be_hidden()
    decisions = json.loads(saved(page, tmp_path).read_text())["decisions"]
    assert {(own["scene"], *own["box"]) for own in decisions if "box" in own} == {
        (scene, 10, 10, 30, 20) for scene in ("FISHING-1", "PLAY-1")
    }
    assert [own["run"] for own in decisions if own["action"] == "variant"] == ["seam"]


def test_keys_decide_the_focused_run_and_a_validated_one_needs_no_accepting(visit, analyzed, tmp_path):
    page = visit(analyzed.out / "index.html")
    page.locator("#rows .name").first.focus()
    for key in "fajjja":  # another scene in its place can't be accepted
        page.keyboard.press(key)
    page.reload()
    assert summed_up(saved(page, tmp_path)) == [("other", "pin")]


def test_saved_decisions_do_not_come_back_with_the_next_and_ticks_stay(visit, analyzed, tmp_path):
    page = visit(analyzed.out / "index.html")
    page.get_by_label("Tick seam").check()
    page.keyboard.press("f")
    first = saved(page, tmp_path)
    words = shlex.split(page.inner_text("#apply-command"))
    assert words == [
        "refbank",
        "apply",
        "--bank",
        str(analyzed.references / ".refbank"),
        f"~/Downloads/{first.name}",
    ]
    assert page.inner_text("#apply-folder") == str(Path.cwd())
    page.locator("#rows li", has_text="run new-look").get_by_role("link").click()
    page.get_by_role("button", name="Ignore a box").press("Enter")
    page.keyboard.press("Enter")
    page.keyboard.press("u")
    expect(page.get_by_label("Tick seam")).to_be_checked()
    assert summed_up(saved(page, tmp_path)) == [("new-look", "ignore")]


def test_a_box_on_a_later_scene_is_for_that_scene(visit, project):
    later = dumps_of("PLAY-1", replace(SCENES["PLAY-1"].look, lead_in=0), "garbage")
    write_frames(project.runs / "long", joined(dumps_of("FISHING-1"), later))
    assert project.analyze("long", "--expected-scene", "FISHING-1").exit_code == 1
    page = visit(project.root / "long/vision-review.html")
    page.keyboard.press("i")
    page.keyboard.press("Enter")
    assert "long is now validated" in project.apply(saved(page, project.root))
    assert open_bank(project.references / ".refbank").profile.ignore[0].scenes == ("PLAY-1",)


@pytest.mark.parametrize("name", ["index.html", "other/vision-review.html", "healthy/vision-review.html"])
def test_nothing_is_cut_off_on_a_phone(visit, analyzed, name):
    page = visit(analyzed.out / name, viewport={"width": 340, "height": 700})
    page.keyboard.press("f")
    page.keyboard.press("s")
    page.wait_for_selector("#rows, #viewer[aria-busy=false]")
    cut_off = """[...document.querySelectorAll("body *")].filter((part) => {
        const { left, right, width } = part.getBoundingClientRect();
        const hides = getComputedStyle(part).overflow === "hidden" && !part.matches("#segments *");
        const hidden = Math.max(part.scrollWidth - part.clientWidth, part.scrollHeight - part.clientHeight);
        return width && (left < 0 || right > innerWidth || (hides && hidden > 1));
    }).map((part) => part.outerHTML.slice(0, 80))"""
    assert page.evaluate(cut_off) == []
    assert page.locator("#cards img, #panes canvas").first.bounding_box()["y"] < 400
