"""Captures as a crashed emulator, a script or another system leaves them, through the real commands."""

import io
import json
import os
import shutil
import struct
import zlib

import cv2
import numpy as np
import pytest
from commands import analyze, build, contents, finish, redraw, start
from PIL import Image

from analyze.cli import common
from refbank.demo import Variation, write_run
from refbank.imaging.pictures import encode_png, read_picture
from refbank.imaging.pixels import to_rgb
from refbank.runtime import limits

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def saved(rgb, kind, mode="RGB", **options):
    image, sink = Image.fromarray(rgb), io.BytesIO()
    (image.quantize(256) if mode == "P" else image.convert(mode)).save(sink, kind, **options)
    return sink.getvalue()


def png_of(width, height, data):
    """With correct checksums, whatever the data."""
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + data, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def dumps_of(run):
    return sorted((run / "frames").iterdir())


def analyze_apart(run, world, *args, **options):
    bank = world / ".refbank"
    return finish(start("analyze-run", run, "--bank", bank, "--no-explain", *args, **options))


@pytest.fixture
def run(healthy_run, tmp_path):
    return shutil.copytree(healthy_run, tmp_path / "fishing-1")


@pytest.fixture(scope="module")
def originals(small_world, tmp_path_factory):
    """A healthy and a faulty run, each with its summary."""
    found = []
    for fault in (None, "hole"):
        run = tmp_path_factory.mktemp("original") / "run"
        write_run(run, "FISHING-1", Variation(interval=24), fault)
        found.append((run, analyze(run, small_world, "--out", run.parent / "out").summary))
    assert [summary["verdict"] for _, summary in found] == ["validated", "visually_close_semantically_wrong"]
    return found


@pytest.fixture
def as_a_user():
    """A wrapper that makes permissions count, for root too."""
    if os.geteuid():
        return ()
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not here")
    return ("setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all")


FORMATS = [
    ("bmp", lambda rgb: saved(rgb, "BMP", "RGBA")),
    ("png", lambda rgb: saved(rgb, "PNG", "P", dpi=(300, 300))),
    ("PNG", lambda rgb: cv2.imencode(".png", rgb[..., ::-1].astype(np.uint16) * 257)[1].tobytes()),
    ("webp", lambda rgb: saved(rgb, "WEBP", lossless=True, method=0)),
    ("tif", lambda rgb: saved(rgb, "TIFF", compression="tiff_lzw")),
    ("png", lambda rgb: saved(rgb, "BMP")),
    ("ppm", lambda rgb: saved(rgb, "PPM")),
]


def convert(paths):
    for n, path in enumerate(paths):
        suffix, encode = FORMATS[n % len(FORMATS)]
        data = encode(to_rgb(read_picture(path)))
        path.unlink()
        path.with_suffix(f".{suffix}").write_bytes(data)


def without_ids(summary):
    """What lies outside the scenes is known by its files' bytes."""
    return summary | {
        "new": [own | {"id": ""} if own["kind"] == "outside" else own for own in summary["new"]]
    }


def test_dumps_in_any_mix_of_formats_give_the_same_summary(small_world, originals, tmp_path):
    for n, (original, summary) in enumerate(originals):
        convert(dumps_of(run := shutil.copytree(original, tmp_path / str(n) / "run")))
        assert without_ids(analyze(run, small_world).summary) == without_ids(summary)


def test_references_in_any_mix_of_formats_give_the_same_summary(world, originals, tmp_path):
    convert(dumps_of(world / "FISHING-1"))
    assert build(world).exit_code == 0
    for original, summary in originals:
        assert analyze(original, world, "--out", tmp_path / "out").summary == summary


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("FRAMES/Pip's Island (Disc 1)", "Frame {}.PNG"),
        ("20260329-101500/frames/島", "кадр-{:07}_320x240.png"),
        (os.fsdecode(b"caf\xe9"), os.fsdecode(b"\xff\xfe_frame{}.png")),
    ],
)
def test_names_litter_and_links_change_no_summary(small_world, originals, tmp_path, folder, name):
    for n, (original, summary) in enumerate(originals):
        run = tmp_path / str(n) / os.fsdecode(b"my run \xe9")
        (inner := run / folder).mkdir(parents=True)
        shutil.copy(original / "result.json", run / "Result.JSON")
        for path in dumps_of(original):
            (inner / name.format(int(path.stem[6:]))).symlink_to(path)
        for litter in (".DS_Store", "Thumbs.db", "._frame_00120.png", "cpu_to_vram_copy_3.png"):
            (inner / litter).write_bytes(b"litter")
        (inner / "up").symlink_to(run)
        (inner / "self").symlink_to("self")
        assert analyze(run, small_world).summary == summary | {"run": "my run _xe9"}


def test_a_result_as_windows_saves_it_still_names_the_scene_and_the_crash(small_world, run):
    text = '\ufeff{\r\n" Scene": {"ADS_NAME": " fishing ", "Tag": "01"},\r\n"OUTCOME": {"Timed_Out ": true}}'
    (run / "result.json").write_bytes(text.encode())
    result = analyze(run.rename(run.with_name("x")), small_world)
    assert (result.exit_code, result.summary["scene"]) == (3, "FISHING-1")
    assert "timed out" in result.summary["reason"]


def test_the_reports_are_the_same_for_any_jobs(small_world, originals, tmp_path):
    (runs := tmp_path / "runs").mkdir()
    for n in range(8):  # enough for two processes
        shutil.copytree(originals[n % 2][0], runs / str(n))
    assert analyze(runs, small_world, "--jobs", 1, "--out", tmp_path / "1/out").exit_code == 1
    assert analyze_apart(runs, small_world, "--jobs", "2", "--out", tmp_path / "2/out").returncode == 1
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    analyze(runs / "7", small_world, "--jobs", 3, "--out", alone := tmp_path / "alone")
    for name in ("vision-analysis.json", "vision-summary.json"):
        assert (alone / name).read_text() == (tmp_path / "1/out/7" / name).read_text()


def test_unreadable_dumps_are_named_and_the_others_still_judged(small_world, tmp_path):
    first_bad = write_run(run := tmp_path / "run", "FISHING-1", fault="hole")
    dumps = dumps_of(run)
    broken = {
        dumps[1]: (png_of(320, 240, zlib.compress(bytes(99))), "damaged"),
        dumps[9]: (b"", "empty"),
        dumps[11]: (LFS_POINTER, "Git LFS pointer"),
        dumps[13]: (png_of(60_000, 60_000, b""), "60000 x 60000 pixels is over the limit"),
        dumps[-1]: (dumps[-1].read_bytes()[:900], "cut off"),
    }
    for path, (data, _) in broken.items():
        path.write_bytes(data)

    done = analyze_apart(run, small_world)

    summary = json.loads((run / "vision-summary.json").read_text())
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert (summary["first_bad_frame"], summary["frames_analyzed"]) == (first_bad, len(dumps) - 5)
    for (path, (_, cause)), message in zip(broken.items(), summary["unreadable_frames"], strict=True):
        assert message.startswith(path.name) and cause in message and message in done.stdout


def test_an_unreadable_dump_is_a_gap_in_the_proof_only_inside_the_scene(small_world, run):
    dumps_of(run)[1].write_bytes(b"\x89PNG")
    assert analyze(run, small_world).exit_code == 0
    dumps_of(run)[-1].write_bytes(b"\x89PNG")
    result = analyze(run, small_world)
    assert (result.exit_code, "unreadable" in result.summary["reason"]) == (3, True)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_jpeg_captures_get_the_cause_and_lose_an_earlier_verdict(small_world, run, suffix):
    assert analyze(run, small_world).exit_code == 0
    for path in dumps_of(run):
        path.write_bytes(saved(to_rgb(read_picture(path)), "JPEG"))
        path.rename(path.with_suffix(suffix))
    result = analyze(run, small_world)
    summary = json.loads((run / "vision-summary.json").read_text())
    assert (result.exit_code, summary["verdict"]) == (3, "inconclusive")
    assert "JPEG" in result.output and "--allow lossy" in result.output


SIZES = {
    "one pixel": lambda picture: picture[60:61, 60:61],
    "one black pixel": lambda picture: picture[:1, :1] * 0,
    "one row": lambda picture: picture[100:101],
    "one column": lambda picture: picture[:, 100:101],
    "a corner": lambda picture: picture[:100, :100],
    "the lower half": lambda picture: picture[len(picture) // 2 :],
    "a thumbnail": lambda picture: picture[::16, ::16],
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("named", [True, False])
def test_a_capture_of_the_wrong_size_never_passes(small_world, run, size, named):
    redraw(run, SIZES[size])
    if not named:
        (run / "result.json").unlink()
        run = run.rename(run.with_name("x"))
    result = analyze(run, small_world)
    assert (result.exit_code in (1, 3), result.summary["coverage"]) == (True, 0)


@pytest.mark.parametrize("part", [slice(10, 11), slice(10, 15), slice(13, None)])
def test_dumps_that_shrink_within_the_scene_never_pass(small_world, run, part):
    for path in dumps_of(run)[part]:
        path.write_bytes(encode_png(SIZES["one pixel"](read_picture(path))))
    assert analyze(run, small_world).exit_code in (1, 3)


def test_bad_runs_are_each_named_and_stop_no_batch(small_world, healthy_run, tmp_path):
    runs = tmp_path / "runs"
    for name in ("good", "cut", "unknown", "empty", "lfs", "twice"):
        shutil.copytree(healthy_run, runs / name)
    (runs / "cut/result.json").write_text('{"scene": {"ads')
    (runs / "unknown/result.json").write_text('{"scene": "DANCE-4"}')
    shutil.rmtree(runs / "empty/frames")
    for path in dumps_of(runs / "lfs"):
        path.write_bytes(LFS_POINTER)
    shutil.copy(runs / "twice/frames/frame_00000.png", runs / "twice/frames/frame_120.png")
    runs.joinpath("deep", *"d" * (limits.MAX_FOLDER_DEPTH + 1)).mkdir(parents=True)

    result = analyze(runs, small_world)

    rows = {row["run"]: row for row in result.summary["runs"]}
    assert (result.exit_code, rows.pop("good")["verdict"]) == (3, "validated")
    causes = {
        "cut": "result.json is not valid JSON",
        "unknown": "DANCE-4, which the bank does not have",
        "empty": "has no frame dumps",
        "lfs": "git lfs pull",
        "twice": "have the same frame number",
        "deep": "more than 16 folders deep",
    }
    assert rows.keys() == causes.keys()
    for name, cause in causes.items():
        assert cause in rows[name]["reason"]


def test_too_many_dumps_are_refused_unread(small_world, run, monkeypatch):
    monkeypatch.setattr("refbank.inputs.runs._LIMIT", 20)
    monkeypatch.delattr("analyze.judge.footage.bytes_of")
    result = analyze(run, small_world)
    assert (result.exit_code, "over the limit of 20" in result.stderr) == (2, True)


def test_a_read_only_capture_names_the_flag_and_works_with_it(world, run, tmp_path, as_a_user):
    for folder in (run, world, world / ".refbank"):
        folder.chmod(0o555)
    refused = analyze_apart(run, world, wrapper=as_a_user)
    assert (refused.returncode, "--out" in refused.stderr) == (2, True)
    assert analyze_apart(run, world, "--out", tmp_path / "out", wrapper=as_a_user).returncode == 0
    refused = finish(start("refbank", "build", world, "--embedder", "builtin", wrapper=as_a_user))
    assert (refused.returncode, "--bank" in refused.stderr) == (2, True)


def test_runs_of_another_owner_stop_no_batch(small_world, healthy_run, tmp_path, as_a_user):
    for name, mode in (("good", 0o755), ("read-only", 0o555), ("shut", 0)):
        shutil.copytree(healthy_run, tmp_path / "runs" / name).chmod(mode)
    done = analyze_apart(tmp_path / "runs", small_world, "--json", wrapper=as_a_user)
    (tmp_path / "runs/shut").chmod(0o755)
    assert done.returncode == 3, done.stderr
    rows = {row["run"]: row for row in json.loads(done.stdout)["runs"]}
    assert rows["good"]["verdict"] == "validated"
    assert "--out" in rows["read-only"]["reason"]
    assert "Permission denied" in rows["shut"]["reason"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("frames/frame_00011.png", LFS_POINTER, "frame_00011.png: it is a Git LFS pointer"),
        ("frames/frame_00011.png", b"\xff\xd8\xff\xe0", "frame_00011.png: it is JPEG"),
        ("metadata.json", b'{"tag": [1]}', "metadata.json: tag: "),
    ],
)
def test_a_bad_reference_is_named_and_leaves_the_bank(world, name, data, cause):
    before = (world / ".refbank/index.json").read_bytes()
    (world / "PLAY-1" / name).write_bytes(data)
    result = build(world)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert (world / ".refbank/index.json").read_bytes() == before


def test_references_without_pictures_are_called_that(world):
    for frames in list(world.glob("[A-Z]*/frames")):
        shutil.rmtree(frames)
    result = build(world)
    assert (result.exit_code, "JSON files but no pictures" in result.stderr) == (2, True)


def test_progress_in_a_log_is_a_plain_line_now_and_then(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(common, "monotonic", lambda: now[0])
    for _ in common.Terminal().track(range(7), 7, "Reading"):
        now[0] += 4
    assert capsys.readouterr() == ("", "Reading: 3 of 7\nReading: 6 of 7\n")


def test_an_internal_error_is_not_a_regression(monkeypatch):
    from click.testing import CliRunner

    from analyze.cli.main import refbank

    monkeypatch.setattr("refbank.bank.reader.find_bank", lambda _: 1 / 0)
    monkeypatch.setattr("analyze.cli.common.claim", lambda: None)
    monkeypatch.setattr("os.environ", dict(os.environ))
    result = CliRunner().invoke(refbank, ["check"])
    assert (result.exit_code, "bug in refbank" in result.output) == (2, True)
