"""An earlier build's verdicts, and what has changed since."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from analyze.reports.documents import FORMAT_VERSION
from analyze.reports.entry import Outcome, outcome_of, scene_of
from analyze.reports.folder import BATCH, SUMMARY
from analyze.reports.text import SURROGATES, VERDICT_WORDS, spelled
from refbank.errors import RefbankError
from refbank.textfiles import read_json

Change = Literal["newly_broken", "still_broken", "fixed", "unchanged", "new"]
CHANGES: tuple[Change, ...] = ("newly_broken", "fixed", "still_broken", "unchanged", "new")
_CURE = "Give --baseline the output folder of an earlier analysis."
_SEVERITY: dict[Outcome, int] = {"pass": 0, "doubt": 1, "fail": 2}


@dataclass(frozen=True)
class Baseline:
    runs: dict[tuple[str, str | None], str]  # the verdict of each run, by its name and scene
    scenes: dict[str, str]  # the worst verdict of each scene

    def of_run(self, name: str, scene: str | None) -> str | None:
        """Run folders are often named anew for each build, so the scene stands in for an unknown name."""
        return self.runs.get((_written(name), scene and _written(scene))) or self.of_scene(scene)

    def of_scene(self, scene: str | None) -> str | None:
        return self.scenes.get(_written(scene)) if scene else None


def _written(name: str) -> str:
    return SURROGATES.sub(spelled, name)


def worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=list(VERDICT_WORDS).index)


def change_between(before: str | None, now: str) -> Change:
    if before is None:
        return "new"
    if now == "validated":
        return "unchanged" if before == "validated" else "fixed"
    worse = _SEVERITY[outcome_of(now)] > _SEVERITY[outcome_of(before)]
    return "newly_broken" if worse else "still_broken"


def read_baseline(out_dir: Path) -> Baseline:
    path = next((path for name in (BATCH, SUMMARY) if (path := out_dir / name).is_file()), None)
    if path is None:
        raise RefbankError(f"{out_dir} holds no {BATCH} or {SUMMARY}. {_CURE}")
    try:
        runs = _read_runs(path)
    except RefbankError as error:
        raise RefbankError(f"{error} {_CURE}") from error
    scenes: dict[str, str] = {}
    for (_, scene), verdict in runs.items():
        if scene:
            scenes[scene] = worst([verdict, scenes.get(scene, verdict)])
    return Baseline(runs, scenes)


def _read_runs(path: Path) -> dict[tuple[str, str | None], str]:
    from pydantic import BaseModel, Field

    from refbank.textfiles import validated

    class Versioned(BaseModel):
        format_version: int = Field(le=FORMAT_VERSION)

    class Run(BaseModel):
        run: str
        scene: str | None
        best_global_match_scene: str | None = None
        verdict: str = Field(pattern=f"^({'|'.join(VERDICT_WORDS)})$")

    class Runs(BaseModel):
        runs: list[Run]

    data = read_json(path)
    validated(Versioned, data, path)
    runs = validated(Runs, data, path).runs if path.name == BATCH else [validated(Run, data, path)]
    return {(run.run, scene_of(run.scene, run.best_global_match_scene)): run.verdict for run in runs}
