"""`refbank apply`, from a page's file to the next verdict and back."""

import json
import shutil
import signal
import tomllib

import pytest
from commands import build, contents, finish, killed_at, refbank, start

from analyze.accept.profile_edits import Editable
from refbank.bank.reader import open_bank
from refbank.building.build import OWN_PROFILE
from refbank.demo import write_run
from refbank.profile.model import shipped_profiles

pytest_plugins = ["deciding", "arcade"]

VISIBLE = (".refbank", ".refbank-withdrawn")


def verdict(project, run):
    return project.analyze(run).summary["verdict"]


def test_a_variant_passes_beside_the_reference_until_it_is_undone(project):
    before, file = contents(project.references), project.file(project.decision("variant", "new-look"))
    assert "new-look is now validated" in project.apply(file)
    assert verdict(project, "healthy") == "validated"
    assert "Nothing to do" in project.apply(file, answer="")
    assert "new-look: accept as a variant of FISHING-1" in project.apply("--list")
    project.apply("--undo")
    assert contents(project.references, VISIBLE) == before
    assert verdict(project, "new-look") != "validated"


def test_a_replaced_reference_is_kept_fails_from_then_on_and_comes_back(project):
    before, old = contents(project.references), contents(project.references / "FISHING-1")
    file = project.file(project.decision("replace", "new-look"))
    assert "new-look is now validated" in project.apply(file)
    assert [contents(kept) for kept in project.references.glob(".refbank-replaced/*/FISHING-1")] == [old]
    assert verdict(project, "healthy") != "validated"
    metadata = json.loads((project.references / "FISHING-1/metadata.json").read_text())
    assert metadata["ads_name"] == "FISHING"  # by which a new bank picks its profile
    project.apply(file, "--undo")
    assert contents(project.references, VISIBLE) == before
    assert verdict(project, "healthy") == "validated"


@pytest.mark.parametrize("action", ["variant", "replace"])
def test_a_scene_in_a_zip_takes_a_variant_or_is_replaced(toy, action):
    shutil.make_archive(toy.references / "LEVEL-1", "zip", toy.references / "LEVEL-1")
    shutil.rmtree(toy.references / "LEVEL-1")
    build(toy.references)
    before = contents(toy.references)
    assert "new-look is now validated" in toy.apply(toy.file(toy.decision(action, "new-look")))
    assert (verdict(toy, "healthy") == "validated") == (action == "variant")
    toy.apply("--undo")
    assert contents(toy.references, VISIBLE) == before
    assert verdict(toy, "healthy") == "validated"


def test_undoing_goes_in_order_where_a_replacement_took_a_variant_with_it(toy):
    before = contents(toy.references)
    toy.apply(toy.file(toy.decision("variant", "new-look")))
    assert "variants go too" in toy.apply(toy.file(toy.decision("replace", "healthy")))
    assert "has since been replaced" in toy.apply("--undo", "--only", "1", status=2)
    toy.apply("--undo", "--only", "level 1")
    assert contents(toy.references, VISIBLE) == before


def test_a_kill_in_the_middle_of_a_replacement_passes_nothing_and_the_same_command_finishes(toy):
    before, file = contents(toy.references), toy.file(toy.decision("replace", "new-look"))
    arguments = ("apply", file, "--yes", "--bank", toy.references / ".refbank")
    killed = finish(start("refbank", *arguments, prelude=killed_at("references/LEVEL-1")))
    assert killed.returncode == -signal.SIGKILL and not (toy.references / "LEVEL-1").exists()
    assert toy.analyze("healthy").exit_code == 2
    assert "interrupted" in toy.apply(file)
    assert verdict(toy, "new-look") == "validated"
    assert refbank("approve", "--undo", "--bank", toy.references / ".refbank").exit_code == 0
    assert "no longer among" in toy.apply("--undo")
    assert contents(toy.references, VISIBLE) == before


@pytest.mark.parametrize(
    ("arguments", "answer", "status"), [((), "n\n", 1), ((), "", 2), (("--dry-run",), "y\n", 0)]
)
def test_nothing_changes_without_a_yes(project, arguments, answer, status):
    before = contents(project.references, ())
    file = project.file(project.decision("ignore", "seam", box=[0, 0, 320, 120]))
    assert "50% of the screen" in project.apply(file, *arguments, answer=answer, status=status)
    assert contents(project.references, ()) == before


@pytest.mark.parametrize("action", ["variant", "replace", "pin", "ignore"])
@pytest.mark.parametrize("changed", ["frames/frame_00240.png", "result.json"])
def test_a_decision_about_a_run_that_has_changed_is_refused_even_by_force(project, action, changed):
    before = contents(project.references, ())
    file = project.file(
        project.decision(action, "new-look", **{"box": [0, 0, 9, 9]} if action == "ignore" else {})
    )
    shutil.copy(project.runs / "other" / changed, project.runs / "new-look" / changed)
    assert "has changed since" in project.apply(file, "--force", status=2)
    assert contents(project.references, ()) == before


@pytest.mark.parametrize("action", ["variant", "replace"])
def test_accepting_keeps_the_guards_of_approve(project, action):
    before = contents(project.references, ())
    assert "This run shows FISHING-1, not PLAY-1" in project.apply(
        project.file(project.decision(action, "other")), status=2
    )
    assert contents(project.references, ()) == before


@pytest.fixture
def at_the_question(monkeypatch):
    """at_the_question(*args) has that command run, in another process, before the answer is yes."""

    def arrange(*args):
        def confirm(*_, **__):
            assert finish(start("refbank", *args)).returncode == 0
            monkeypatch.setattr("click.confirm", lambda *_, **__: pytest.fail("asked twice"))
            return True

        monkeypatch.setattr("click.confirm", confirm)

    return arrange


def test_a_build_during_the_question_keeps_its_profile(toy, at_the_question):
    (strict := toy.root / "strict.toml").write_text("allow = []")
    at_the_question("build", toy.references, "--embedder", "builtin", "--profile", strict)
    toy.apply(toy.file(toy.decision("ignore", "legless", box=[0, 0, 9, 9])))
    profile = open_bank(toy.references / ".refbank").profile
    assert (profile.name, profile.allow, len(profile.ignore)) == ("strict", (), 1)


def test_one_undo_takes_back_two_applies_of_one_file_that_overlapped(toy, at_the_question):
    before, file = contents(toy.references), toy.file(toy.decision("variant", "new-look"))
    at_the_question("apply", file, "--yes", "--bank", toy.references / ".refbank")
    assert "Nothing to do" in toy.apply(file)
    toy.apply("--undo", "--yes")
    assert contents(toy.references, VISIBLE) == before
    assert verdict(toy, "new-look") != "validated"


@pytest.mark.parametrize(
    ("command", "action"), [("apply", "variant"), ("apply", "pin"), ("approve", "variant")]
)
def test_an_undo_that_is_stopped_in_the_update_is_finished_and_no_more(toy, monkeypatch, command, action):
    toy.apply(toy.file(toy.decision(action, "legless")), "--force")
    before = contents(toy.references)
    toy.apply(toy.file(toy.decision(action, "new-look")))
    undo = (command, "--undo", "--yes", "--bank", toy.references / ".refbank", "--jobs", 1)

    def stopped(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("refbank.building.build.rebuild", stopped)
        assert refbank(*undo).exit_code == 130
    assert refbank(*undo).exit_code == 0
    if command == "approve":  # which knows nothing of the journal
        toy.apply("--undo")
    assert contents(toy.references, VISIBLE) == before
    assert [toy.analyze(run).exit_code for run in ("legless", "new-look")] == [0, 1]


def test_decisions_may_be_utf_16_and_have_nulls(project):
    decision = project.decision("pin", "seam", why=None, box=None)
    decision["pins"][0]["why"] = None
    (file := project.file(decision)).write_text(file.read_text(), "utf-16")
    assert "seam: pin " in project.apply(file, "--dry-run")


def test_two_runs_cannot_both_replace_a_scene(toy):
    file = toy.file(*(toy.decision("replace", run) for run in ("new-look", "healthy")))
    assert "Refused. new-look replaces this scene" in toy.apply(file, "--dry-run", status=2)


def test_moved_runs_are_found_with_captures_and_a_refusal_spares_the_others(toy):
    file = toy.file(*(toy.decision("pin", run) for run in ("legless", "new-look")))
    moved = toy.runs.rename(toy.root / "moved")
    assert "--captures" in toy.apply(file, status=2)
    shutil.rmtree(moved / "new-look")
    toy.apply(file, "--captures", moved, status=2)
    assert toy.apply("--list").count("pin ") == 1
    assert "was not found" in toy.apply(file, "--force")
    assert toy.apply("--list").count("pin ") == 2


def test_a_pin_goes_to_a_copy_of_the_shipped_profile_and_excuses_only_its_fault(project):
    before, shipped = contents(project.references), shipped_profiles()["demo-island"].read_text()
    project.apply(project.file(project.decision("pin", "seam", why='the "seam" # 3')))
    assert shipped_profiles()["demo-island"].read_text() == shipped
    own = (project.references / OWN_PROFILE).read_text()
    assert own.startswith(shipped) and tomllib.loads(own)["pinned_failures"][0]["why"] == 'the "seam" # 3'
    shutil.rmtree(project.references / ".refbank")
    build(project.references)
    write_run(project.runs / "ghost", "PLAY-1", fault="ghost")
    assert [project.analyze(run).exit_code for run in ("seam", "ghost")] == [0, 1]
    project.apply("--undo")
    assert contents(project.references) == before
    assert open_bank(project.references / ".refbank").profile_source == "demo-island"


def test_one_decision_is_undone_and_the_others_stay(project):
    (profile := project.root / "mine.toml").write_text(
        "# Mine.\n" + shipped_profiles()["demo-island"].read_text()
    )
    build(project.references, "--profile", profile)
    boxes = [[1, 2, 3, 4], [5, 6, 7, 8]]
    project.apply(
        project.file(*(project.decision("ignore", "seam", box=box, every_scene=True) for box in boxes))
    )
    project.apply("--undo", "--only", "1")
    assert [(own.boxes, own.scenes) for own in open_bank(project.references / ".refbank").profile.ignore] == [
        (((5, 6, 7, 8),), ())
    ]
    assert profile.read_text().startswith("# Mine.") and not (project.references / OWN_PROFILE).exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format_version": 3, "decisions": [], "new": 1}', "newer refbank"),
        ('{"format_version": 1, "decisions": []}', "has no decision"),
        ('{"format_version": 1, "corrections": []}', "decisions"),
        (
            '{"format_version": 1, "decisions": [{"action": "ignore", "run": "a", "capture": "a", '
            '"digest": "0"}]}',
            "needs a box",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_cause(analyzed, tmp_path, text, message):
    (tmp_path / "d.json").write_text(text)
    output = analyzed.apply(tmp_path / "d.json", status=2)
    assert "d.json" in output and message in output


ENTRY = {"boxes": [[1, 2, 3, 4]], "scenes": ['a\\b "é" # ]']}
PROFILES = {
    "tables": '# top\n[[ignore]] # clock\nboxes = [\n  [0, 0, 9, 9],\n]\n\n# a\n[stage]\nname = "x" # why\n',
    "windows": '\ufeff# top\r\nname = "x"  # why\r\n',
    "inline": "ignore = [ # top\n  {boxes = [[0, 0, 9, 9]]}, # the clock\n]\n",
    "empty list": "ignore = [] # none yet\n",
    "capitals": "[[Ignore]]\nBoxes = [[0, 0, 9, 9]] # the clock\n",
}


@pytest.mark.parametrize("style", PROFILES)
def test_a_profile_keeps_its_text_however_it_is_written(tmp_path, style):
    (path := tmp_path / "p.toml").write_bytes(PROFILES[style].encode())
    (link := tmp_path / "link.toml").symlink_to(path)
    profile = Editable.of(str(link), tmp_path)
    profile.add("ignore", [ENTRY])
    assert profile.holds("ignore", ENTRY) and link.is_symlink()
    assert path.read_bytes().count(b"\r") == (path.read_bytes().count(b"\n") if style == "windows" else 0)
    profile.remove("ignore", ENTRY)
    assert path.read_bytes() == PROFILES[style].encode()


def test_comments_that_were_written_later_outlive_an_undo(tmp_path):
    (path := tmp_path / "p.toml").write_text("# top\n")
    (profile := Editable(path)).add("ignore", [ENTRY])
    path.write_text(path.read_text().replace("4]]", "4]] # mine") + '\n# of the stage\n[stage]\nname = "x"\n')
    profile.remove("ignore", ENTRY)
    assert path.read_text() == '# top\n# mine\n\n# of the stage\n[stage]\nname = "x"\n'
