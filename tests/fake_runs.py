"""Hand-made analyses and their pictures, so that reports can be tested without a bank or a judge."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from analyze.model import (
    VERDICT_OF,
    Analysis,
    Difference,
    Explanation,
    Finding,
    FrameResult,
    Layer,
    Match,
    Presence,
    Summary,
    Variation,
    Wrong,
)
from analyze.reports.run import RunEntry, write_run_report
from refbank.metrics import Metrics
from refbank.pixels import Box, Sprite

HOSTILE = "a+b #1 50%&<i>"
HOSTILE_CAPTION = (
    "</script><!-- <script>window.pwned = 1</script><img src=x onerror='window.pwned = 1'> \u2028"
)
METRICS = Metrics((20.0, 60.5, 120.0), 0.01, 0.6, 0.2, False)
ACTOR, HOLE, GHOST = 0xF0C080, 7, 5  # a colour, and the sides of two squares


def summary_of(mode="none", scene="FISHING-1", run="run-1", **changes):
    summary = Summary(
        run=run,
        scene=scene,
        expected_family=scene and scene.rpartition("-")[0],
        verdict=VERDICT_OF[mode],
        dominant_failure_mode=mode,
        reason="Every dump matches." if mode == "none" else f"The run shows {mode.replace('_', ' ')}.",
        first_bad_frame=None if mode == "none" else 600,
        frames_analyzed=12,
        best_expected_match_score=1.0,
        best_global_match_scene=scene,
        coverage=0.9,
        sprite_visible_ratio=0.75,
        title_like_ratio=0.0,
        ocean_only_ratio=0.0,
    )
    return replace(summary, **changes)


def entry_of(mode="none", scene="FISHING-1", run=None, **changes):
    run = run or scene.lower()
    return RunEntry(run, scene, summary_of(mode, scene, run, **changes), run)


class FakeRun:
    """An actor walks over a speckled plate. Dumps in `holed` lack a piece of it; those in `haunted` gain one.

    It is its own RunPictures. The first dump of the lead-in is smaller than the rest, like a boot frame.
    """

    def __init__(
        self, count=12, lead_in=3, holed=(), haunted=(), unreadable=(), size=(200, 120), noisy=False
    ):
        self.count, self.lead_in, self.noisy = count, lead_in, noisy
        self.holed, self.haunted, self.unreadable = holed, haunted, unreadable
        speckles = np.random.default_rng(1).integers(0, 4, size[::-1])
        self.plate = np.array([0x103080, 0x2050A0, 0x3070C0, 0x104060], np.uint32)[speckles]

    def analysis(self, scene="FISHING-1", **changes):
        frames = tuple(self._frame(index, scene) for index in range(self.count))
        findings = tuple(
            Finding(mode, 60 * min(where), 60 * max(where), box(min(where)), side**2, f"A square is {word}.")
            for mode, where, box, side, word in (
                ("content_missing", self.holed, self.hole, HOLE, "missing"),
                ("content_extra", self.haunted, self.ghost, GHOST, "extra"),
            )
            if where
        )
        summary = summary_of(
            findings[0].mode if findings else "none",
            scene,
            first_bad_frame=findings[0].first_frame if findings else None,
            frames_analyzed=self.count - len(self.unreadable),
            unreadable_frames=tuple(f"{self.path(index)} is cut off" for index in self.unreadable),
            findings=findings,
            variations=(Variation("backdrop", "night", "the sky is dark"),),
            explanations=(Explanation("frame_00300.png", 300, "best match", "tiny-model", "A man walks."),),
            notes=("The lead-in was skipped.",),
        )
        return Analysis(replace(summary, **changes), frames)

    def write(self, out, **changes):
        return write_run_report(self.analysis(**changes), self, out)

    def _frame(self, index, scene):
        frame = FrameResult(self.path(index).name, 60 * index, "lead_in", METRICS, "black")
        if index in self.unreadable:
            return replace(frame, state="unreadable", metrics=None, screen_type="unknown")
        if index < self.lead_in:
            return frame
        difference = self.difference(index)
        match = Match(scene, "", f"frame_{index:05}.png", index, 0.0, 0.8 if difference else 1.0, (), index)
        return replace(
            frame,
            state="mismatch" if difference else "match",
            screen_type="scene",
            sprites_visible=True,
            sprite_density="low",
            actors=(Presence("Walker", True, "left", 0.9),),
            reference_match=match,
            best_expected_match=match,
            best_global_match=replace(match, scene="OTHER-1", pose=index + 1),
            mismatch_reasons=("A square differs.",) if difference else (),
            mismatch_box=difference and difference.box,
        )

    def actor(self, pose):
        mask = np.ones((30, 20), bool)
        mask[:4, :4] = False
        x = 10 + 3 * pose % (self.plate.shape[1] - 60)
        return Sprite(x, 40 + pose // 200 % 20, np.full(mask.shape, ACTOR, np.uint32), mask)

    def hole(self, index):
        return Box(self.actor(index).x + 6, self.actor(index).y + 10, HOLE, HOLE)

    def ghost(self, index):
        return Box(self.actor(index).x + 30, 60, GHOST, GHOST)

    def path(self, index):
        return Path(f"frame_{60 * index:05}.png")

    def key(self, index):
        return "black" if 0 < index < self.lead_in else str(index)

    def dump(self, index):
        if index in self.unreadable:
            return None
        if index < self.lead_in:
            return np.zeros_like(self.plate) if index else np.full((50, 70), 0x808080, np.uint32)
        if self.noisy:
            return np.random.default_rng(index).integers(0, 1 << 24, self.plate.shape, np.uint32)
        picture = self.actor(index).over(self.plate)
        if index in self.holed:
            picture[self.hole(index).slices] = self.plate[self.hole(index).slices]
        if index in self.haunted:
            picture[self.ghost(index).slices] = ACTOR
        return picture

    def reference(self, index, match):
        return [Layer("plate", Sprite.whole(self.plate)), Layer(f"pose {match.pose}", self.actor(match.pose))]

    def difference(self, index):
        kinds, box = np.zeros(self.plate.shape, np.uint8), Box(0, 0, 0, 0)
        for where, part, wrong in (
            (self.holed, self.hole, Wrong.MISSING),
            (self.haunted, self.ghost, Wrong.EXTRA),
        ):
            if index in where:
                kinds[part(index).slices] = wrong
                box = box.union(part(index))
        return Difference(box, kinds[box.slices]) if box.width else None
