"""Writing pictures as references and runs, and judging them through the real code."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from analyze.accept.learning import study
from analyze.accept.parts_folders import store
from analyze.judge import Options
from analyze.judge import judge as judge_run
from refbank.bank.reader import Bank
from refbank.building.build import BuildRequest, build_bank, rebuild
from refbank.demo import play
from refbank.demo.story import story
from refbank.imaging.pictures import encode_png
from refbank.imaging.pixels import to_rgb
from refbank.inputs.held import held_frames
from refbank.inputs.runs import Run, RunRecord
from refbank.parts.known import Known
from refbank.runtime.progress import Reporter


def write_frames(folder, pictures):
    """`pictures` are by frame number."""
    folder.mkdir(parents=True)
    for number, picture in pictures.items():
        (folder / f"frame_{number:05}.png").write_bytes(encode_png(picture))


def write_named_run(folder, scene, pictures):
    write_frames(folder / "frames", pictures)
    (folder / "result.json").write_text(json.dumps({"scene": scene}))


def bank_of(folder, scenes, profile="default"):
    for name, pictures in scenes.items():
        write_frames(folder / name, pictures)
    return build_bank(BuildRequest(folder, profile=profile, embedder="builtin")).bank


def dumps_of(scene, variation=None, fault=None):
    return {dump.number: dump.picture for dump in play(scene, variation, fault)}


def story_of(scenes, variation, faults=()):
    return {dump.number: dump.picture for dump in story(scenes, variation, faults)}


def joined(first, second):
    """The second run's dumps follow the first's, one interval on."""
    *_, before, last = first
    return first | {2 * last - before + number - min(second): picture for number, picture in second.items()}


def run_of(pictures, **record):
    """In memory, since writing and decoding the files would be a tenth of the tests' time."""
    frames = held_frames({number: to_rgb(picture) for number, picture in pictures.items()})
    return Run("run", Path("run"), frames, RunRecord(**record), ())


@dataclass(frozen=True)
class Taught:
    """Stands for a bank in `judged` and what calls it, so that tests can teach one that they share."""

    bank: Bank
    known: Known


def judged(bank, run, **options):
    bank, known = (bank.bank, bank.known) if isinstance(bank, Taught) else (bank, None)
    return judge_run(run, bank, Options(**options), None, known)


def judgement_of(bank, pictures, scene, boot="", **options):
    return judged(bank, run_of(pictures, boot_string=boot), expected_scene=scene, **options)


def studied(bank, *runs, **options):
    """Each run is (scene, pictures)."""
    loaded = [replace(run_of(pictures, scene=scene), name=str(n)) for n, (scene, pictures) in enumerate(runs)]
    return study(loaded, bank, Options(**options), Reporter())


def taught(bank, *runs, **options):
    """The bank once it has learned what keeps these runs, each (scene, pictures), from being validated.

    The parts are stored with the bank's references, so it must be the test's own.
    """
    found = studied(bank, *runs, **options)
    assert not found.refused and not found.unsettled, [why for _, why in found.refused + found.unsettled]
    if groups := [group for group in found.groups if group.kind != "outside"]:
        store(found, groups, bank, Reporter())
    return rebuild(bank, 1).bank


def judge(bank, pictures, scene, boot="", **options):
    return judgement_of(bank, pictures, scene, boot, **options).analysis.summary


def changed(pictures, change, since=0):
    return {number: change(p.copy()) if number >= since else p for number, p in pictures.items()}
