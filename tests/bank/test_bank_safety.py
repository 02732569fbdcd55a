"""Whatever happens to a build, the previous bank stays whole; whatever happens to a bank, it is noticed."""

import errno
import json
import os
import shutil
import signal
import sys

import pytest
from commands import analyze, build, contents, copy_of, finish, killed_at, refbank, start
from trees import tree

from refbank.bank import store
from refbank.bank.reader import Bank, open_bank
from refbank.demo import write_references, write_run
from refbank.imaging.pictures import encode_png, read_picture
from refbank.runtime.resources import shipped

pytest_plugins = ["deciding"]

# A prelude: tells stdout how many foregrounds were embedded for each scene that is finished.
COUNT_EMBEDDED = """
from refbank.building.captures import CaptureBuilder
embed = CaptureBuilder.embed
def counted(*args):
    file, embedded = embed(*args)
    print("embedded", embedded, flush=True)
    return file, embedded
CaptureBuilder.embed = counted
"""


def start_build(world, *args, **options):
    return start("refbank", "build", world, "--embedder", "builtin", *args, **options)


def vectors_and_layers(world):
    """What a build made, without what depends on the files' times."""
    return open_bank(world / ".refbank").index.files


def spoil(path, x=150, y=150):
    picture = read_picture(path)
    picture[y : y + 6, x : x + 6] = 0xF800F8
    path.write_bytes(encode_png(picture))


@pytest.fixture(scope="module")
def small_world(analyzed):
    """Of two scenes, since these tests build it again and again."""
    return analyzed.references


@pytest.fixture(scope="module")
def grown(small_world, tmp_path_factory):
    """The small world with one more scene, built without mishap."""
    world = copy_of(small_world, tmp_path_factory.mktemp("grown"))
    write_references(world, ["PLAY-2"])
    assert build(world).exit_code == 0
    return world


@pytest.fixture
def growing(world):
    """The small world with one more scene, which its bank lacks."""
    write_references(world, ["PLAY-2"])
    return world


@pytest.fixture
def judge(healthy_run, tmp_path):
    return lambda world, *args: analyze(healthy_run, world, "--out", tmp_path / "out", *args)


def test_a_build_killed_at_any_step_leaves_the_old_bank_and_resumes(growing, grown, judge):
    before = (growing / ".refbank/index.json").read_bytes()
    steps = ["work/", "frames/", "layers/", "sprites/", "embeddings/", "hnsw/", "stages/", "documents/"]
    embedded = 0
    for step in [*steps, "captions.json", "index.json"]:
        done = finish(start_build(growing, "--jobs", "1", prelude=killed_at(step) + COUNT_EMBEDDED))
        assert done.returncode == -signal.SIGKILL, step
        assert (growing / ".refbank/index.json").read_bytes() == before
        assert len(open_bank(growing / ".refbank").scenes) == 2
        embedded += sum(int(line.split()[1]) for line in done.stdout.splitlines())
    assert judge(growing).exit_code == 0

    assert "(0 embedded now)" in build(growing).stdout

    assert 0 < embedded <= len(open_bank(grown / ".refbank").poses)
    assert vectors_and_layers(growing) == vectors_and_layers(grown)
    assert not list(growing.rglob("*.partial"))


def test_a_first_build_killed_while_embedding_keeps_the_scenes_it_finished(world, small_world, judge):
    shutil.rmtree(world / ".refbank")
    done = finish(start_build(world, "--jobs", "1", prelude=killed_at("embeddings/", nth=2)))
    assert done.returncode == -signal.SIGKILL
    assert "There is no bank" in judge(world).stderr
    bank = open_bank(small_world / ".refbank")
    left = ((bank.poses["take"] >= 1) & (bank.poses["area"] > 0)).sum()
    assert f"({left} embedded now)" in build(world).stdout
    assert vectors_and_layers(world) == vectors_and_layers(small_world)


def test_a_build_that_the_system_stops_from_writing_leaves_the_old_bank(growing, judge):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    done = finish(start_build(growing, prelude=limit))
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "The previous bank is unchanged. Make room" in done.stderr
    assert not list(growing.rglob("*.partial"))
    assert judge(growing).exit_code == 0


def test_a_disk_that_fills_late_in_a_build_leaves_the_old_bank(growing, grown, monkeypatch):
    before, write = (growing / ".refbank/index.json").read_bytes(), store.write_whole
    for step in ("embeddings/", "captions.json", "index.json"):

        def full(path, data, durable=True, step=step):
            if step in path.as_posix():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            write(path, data, durable)

        with monkeypatch.context() as patch:
            patch.setattr(store, "write_whole", full)
            result = build(growing)
        assert (result.exit_code, "No space left on device" in result.stderr) == (2, True)
        assert (growing / ".refbank/index.json").read_bytes() == before
        assert len(open_bank(growing / ".refbank").scenes) == 2
    assert "(0 embedded now)" in build(growing).stdout
    assert vectors_and_layers(growing) == vectors_and_layers(grown)


def test_two_builds_and_an_analysis_at_once(growing, grown, healthy_run, tmp_path):
    bank = growing / ".refbank"
    with store.writing(bank, print):  # holds both builds at the gate
        builds = [start_build(growing), start_build(growing)]
        for process in builds:
            assert any("Waiting for another" in line for line in process.stderr)
        analysis = start("analyze-run", healthy_run, "--bank", bank, "--out", tmp_path / "o", "--no-explain")
    *builds, analysis = map(finish, [*builds, analysis])
    assert [done.returncode for done in (*builds, analysis)] == [0, 0, 0]
    assert sorted("is up to date" in done.stdout for done in builds) == [False, True]
    assert vectors_and_layers(growing) == vectors_and_layers(grown)


def test_an_analysis_keeps_the_files_of_a_bank_that_a_build_replaces(world):
    old = open_bank(world / ".refbank")
    shutil.rmtree(world / "PLAY-1")
    build(world)
    assert old.index.files.keys() - vectors_and_layers(world).keys()
    store.verify_files(old.folder, old.index)


def test_corrections_and_approvals_outlive_a_killed_build_and_the_bank(world, tmp_path):
    bank, file = world / ".refbank", tmp_path / "mine.json"
    file.write_text('{"corrections": [{"scene": "PLAY-1", "action": "juggles coconuts"}]}')
    assert refbank("label", file, "--bank", bank).exit_code == 0
    write_run(run := tmp_path / "run", "PLAY-2")
    killed = finish(start("refbank", "approve", run, "--bank", bank, prelude=killed_at("hnsw/")))
    assert killed.returncode == -signal.SIGKILL
    shutil.rmtree(bank)
    build(world)
    assert "juggles coconuts" in (bank / "semantic-labels.json").read_text()
    assert analyze(run, world).exit_code == 0


DAMAGES = {
    "cut off": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "one bit": lambda path: path.write_bytes(bytes([(data := path.read_bytes())[0] ^ 1]) + data[1:]),
    "empty": lambda path: path.write_bytes(b""),
    "gone": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_to_any_kind_of_file_is_named_before_use_and_a_build_mends_it(world, judge, damage):
    bank, files = world / ".refbank", vectors_and_layers(world)
    paths = {name.split("/")[0]: bank / name for name in files}.values()
    for path in paths:
        whole = path.read_bytes()
        DAMAGES[damage](path)
        result = judge(world)
        assert (result.exit_code, result.summary) == (2, None)
        assert f"damaged: {path} " in result.stderr and "Run `refbank build`" in result.stderr
        path.write_bytes(whole)
    for path in paths:
        DAMAGES[damage](path)
    assert build(world).exit_code == 0
    assert vectors_and_layers(world) == files


def edited(**changes):
    return lambda index: json.dumps(index | changes)


def signed(**changes):
    """As another version of refbank would write it."""
    return lambda index: json.dumps(index | changes | {"checksum": store._checksum(index | changes)})


@pytest.mark.parametrize(
    ("rewrite", "words"),
    [
        (lambda index: json.dumps(index)[:500], "is not valid JSON"),
        (lambda index: "", "is not valid JSON"),
        (edited(dimensions=3), "does not match its checksum"),
        (signed(format_version=99), "has format version 99; this refbank reads version"),
        (signed(takes=[{"scene": "FISHING-1"}]), "another version of refbank"),
        (
            lambda i: signed(inputs="x", embedder=i["embedder"] | {"preparation": "x"})(i),
            "prepares its pictures differently",
        ),
    ],
)
def test_a_bad_index_is_named_with_its_cure_and_the_cure_works(world, judge, rewrite, words):
    index = world / ".refbank/index.json"
    index.write_text(rewrite(json.loads(index.read_text())))
    result = judge(world)
    assert (result.exit_code, words in result.stderr, "`refbank build`" in result.stderr) == (2, True, True)
    assert build(world).exit_code == 0
    assert judge(world).exit_code == 0


def test_the_search_index_of_another_bank_is_never_loaded(world, grown, judge):
    ours, theirs = (w / ".refbank" / open_bank(w / ".refbank").index.hnsw.file for w in (world, grown))
    shutil.copy(theirs, ours)
    assert f"{ours} does not match its checksum" in judge(world).stderr


def test_files_that_are_not_the_banks_are_never_touched(world, tmp_path):
    (theirs := tmp_path / "assets/sprites").mkdir(parents=True)
    (theirs / "hero.png.partial").write_text("a download")
    (index := theirs.parent / "index.json").write_text('{"version": 1, "scenes": []}')
    before = contents(theirs.parent)
    assert "will not be overwritten" in build(world, "--bank", theirs.parent).stderr
    assert contents(theirs.parent) == before
    index.unlink()
    assert build(world, "--bank", theirs.parent).exit_code == 0
    assert (theirs / "hero.png.partial").exists()
    assert "a folder of its own" in build(world, "--bank", world).stderr


def test_a_bank_among_the_scenes_is_not_taken_for_one(world):
    (world / ".refbank").rename(world / "bank")
    assert refbank("check", "--bank", world / "bank", "--queries", 0).exit_code == 0


CHANGES = {
    "a picture": lambda scene: spoil(scene / "frames/frame_00010.png"),
    "a picture fewer": lambda scene: (scene / "frames/frame_00010.png").unlink(),
    "frame-meta": lambda scene: (scene / "frame-meta/frame_00010.json").write_text("{}"),
    "a variant": lambda scene: shutil.copytree(scene / "frames", scene / "variants/again"),
    "the scene gone": shutil.rmtree,
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_run_is_judged_against_references_that_changed(world, judge, change):
    CHANGES[change](world / "FISHING-1")
    result = judge(world)
    assert (result.exit_code, result.summary) == (2, None)
    assert f"The references of FISHING-1 in {world} changed" in result.stderr


def test_a_changed_special_screen_is_noticed(world, judge):
    (world / "title").mkdir()
    shutil.copy(world / "PLAY-1/frames/frame_00000.png", title := world / "title/card.png")
    build(world)
    assert judge(world).exit_code == 0
    spoil(title)
    assert "The special screens or" in judge(world).stderr
    assert refbank("check", "--bank", world / ".refbank", "--queries", 0).exit_code == 1


def test_a_change_that_keeps_size_and_time_is_noticed(world, judge):
    assert "is up to date" in build(world).stdout
    path = world / "FISHING-1/frames/frame_00010.png"
    before = path.stat()
    DAMAGES["one bit"](path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert judge(world).exit_code == 2


def test_litter_among_the_references_is_no_change(world, judge):
    for name in ("frames/.DS_Store", "frames/._frame_00010.png", "frame-meta/._frame_00010.json"):
        (world / "FISHING-1" / name).write_text("litter")
    result = judge(world)
    assert (result.exit_code, "refbank build" in result.stderr) == (0, False)


def test_no_run_is_judged_by_allowances_that_the_profile_has_dropped(world, judge, tmp_path):
    profile = shutil.copy(shipped("config") / "demo-island.toml", tmp_path / "mine.toml")
    build(world, "--profile", profile)
    profile.write_text(f"# only a comment\n{profile.read_text()}")
    assert judge(world).exit_code == 0
    profile.write_text(profile.read_text().replace('allow = ["backdrop", ', "allow = ["))
    assert f"The profile {profile} changed" in judge(world).stderr
    assert build(world).exit_code == 0
    assert open_bank(world / ".refbank").profile.allow == ("stage-offset", "props", "pace")
    profile.write_text("allow = [")
    assert f"{profile} is not valid TOML" in judge(world).stderr


def test_bank_references_and_profile_move_together(small_world, judge, tmp_path):
    world = copy_of(small_world, tmp_path / "old")
    build(world, "--profile", shutil.copy(shipped("config") / "demo-island.toml", world.parent / "mine.toml"))
    home = shutil.copytree(world.parent, tmp_path / os.fsdecode("海 50% ".encode() + b"\xe9"))
    shutil.rmtree(world.parent)
    world = home / world.name
    assert judge(world).exit_code == 0
    assert "is up to date" in build(world, "--profile", home / "mine.toml").stdout
    spoil(world / "FISHING-1/frames/frame_00010.png")
    assert judge(world).exit_code == 2


def test_a_bank_works_alone_and_says_that_it_is(small_world, judge, tmp_path):
    shutil.copytree(small_world / ".refbank", tmp_path / "alone/.refbank")
    result = judge(tmp_path / "alone")
    assert (result.exit_code, "No references in" in result.stderr) == (0, True)


def test_a_changed_scene_is_the_only_one_embedded_again(world):
    before = open_bank(world / ".refbank").captures
    spoil(world / "PLAY-1/frames/frame_00010.png")
    text = build(world).stdout
    bank = open_bank(world / ".refbank")
    new = [
        b.scene for a, b in zip(before, bank.captures, strict=True) if a.embeddings_file != b.embeddings_file
    ]
    assert new == ["PLAY-1"]
    own = (bank.poses["take"] == bank.scenes["PLAY-1"][0]) & (bank.poses["area"] > 0)
    assert f"({own.sum()} embedded now)" in text


def test_the_bank_is_the_same_for_any_jobs(world, small_world):
    for jobs in (1, 3):
        shutil.rmtree(world / ".refbank")
        build(world, "--jobs", jobs)
        assert vectors_and_layers(world) == vectors_and_layers(small_world)


def test_a_build_keeps_the_users_profile_whatever_has_become_of_the_index(world, tmp_path):
    (profile := tmp_path / "mine.toml").write_text("allow = []")
    build(world, "--profile", profile)
    bank = world / ".refbank"
    for damage in ("cut off", "gone"):
        DAMAGES[damage](bank / "index.json")
        assert build(world).exit_code == 0
        assert open_bank(bank).profile.name == "mine"
    for settings in (bank / "refbank-settings.json", world / ".refbank-kept-profile.json"):
        settings.write_text(settings.read_text().replace("mine", "mind"))
    DAMAGES["empty"](bank / "index.json")
    result = build(world)
    assert (result.exit_code, "refbank build --profile" in result.stderr) == (2, True)
    assert build(world, "--profile", profile).exit_code == 0


@pytest.mark.parametrize("place", ["references/.refbank", "elsewhere/bank"])
def test_a_bank_that_is_deleted_is_built_again_with_its_profile(tmp_path, place):
    references, bank = tree(tmp_path / "references", "A/frame_1.png"), tmp_path / place
    (mine := tmp_path / "mine.toml").write_text("lockstep = true")
    for profile, name in ((mine, "mine"), ("demo-island", "demo-island"), ("default", "default")):
        assert build(references, "--bank", bank, "--profile", profile).exit_code == 0
        shutil.rmtree(bank)
        assert build(references, "--bank", bank).exit_code == 0
        assert open_bank(bank).profile.name == name
    assert not list(tmp_path.rglob("*kept-profile*"))


def test_the_search_index_needs_no_file_of_hnswlibs_and_an_earlier_banks_finds_the_same(small_world):
    bank = open_bank(small_world / ".refbank")
    hnsw = bank.index.hnsw.model_copy(update={"file": "hnsw/earlier.bin"})
    earlier = Bank(bank.folder, bank.index.model_copy(update={"hnsw": hnsw}))
    found = bank.nearest(queries := bank.vectors(1)[-5:], 4)
    assert found == earlier.nearest(queries, 4)
    assert all(row[0][1] < 0.01 for row in found)


def test_a_profile_among_the_references_takes_the_place_of_a_shipped_one(world):
    shutil.copy(shipped("config") / "demo-island.toml", own := world / "refbank-profile.toml")
    assert build(world).exit_code == 0
    assert open_bank(world / ".refbank").profile_source == str(own)


def test_a_build_in_forked_jobs_gives_the_same_bank_and_keeps_its_surveys(world, small_world):
    shutil.rmtree(world / ".refbank")
    assert finish(start_build(world, "--jobs", "2")).returncode == 0
    alone, forked = ({p.name for p in root.glob(".refbank/*/*")} for root in (small_world, world))
    assert forked == alone


@pytest.mark.skipif(sys.platform != "linux", reason="only there are jobs forked")
def test_a_killed_job_is_named_and_leaves_the_old_bank(growing):
    done = finish(start_build(growing, "--jobs", "2", prelude=killed_at("layers/")))
    assert done.returncode == 2 and "A job was killed" in done.stderr
    assert "PLAY-2" not in open_bank(growing / ".refbank").scenes
