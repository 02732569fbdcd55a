"""corrections.html: the bank's scenes and clusters, where a person corrects their labels."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

from refbank.bank.reader import Bank
from refbank.files.textfiles import printable, script_json
from refbank.labels.card_labels import cluster_labels, scene_labels
from refbank.labels.clusters import Cluster
from refbank.labels.corrections import FORMAT_VERSION, Correction, spelled_frames
from refbank.labels.labels import CaptureLabels, Stretch
from refbank.labels.thumbnails import thumbnail_url
from refbank.runtime.forks import in_forks
from refbank.runtime.progress import Reporter
from refbank.runtime.resources import shipped

if TYPE_CHECKING:
    from jinja2 import Template

PAGE = "corrections.html"
PICTURES_ON_A_CARD = 4
_Card = dict[str, Any]


def corrections_page(
    bank: Bank,
    captures: Sequence[CaptureLabels],
    clusters: Sequence[Cluster],
    unmatched: Sequence[Correction],
) -> bytes:
    scenes = [card for capture in captures if (card := _scene_card(bank, capture))]
    groups = _cluster_cards(captures, clusters)
    # In the order of their takes, so that each plate is read once.
    poses = sorted({pose for card in (*scenes, *groups) for pose in card["pictures"]})
    by_capture = [list(own) for _, own in groupby(poses, bank.capture_of)]
    pictures = in_forks(lambda own: _pictures(bank, own), by_capture, bank.threads, Reporter(), "Drawing")
    sighted = {
        actor.name for capture in captures for stretch in capture.stretches for actor in stretch.actors
    }
    data = {
        "format_version": FORMAT_VERSION,
        "actors": list(dict.fromkeys([*(actor.name for actor in bank.profile.actors), *sorted(sighted)])),
        "objects": [subject.name for subject in bank.profile.objects],
        "scenes": scenes,
        "clusters": groups,
        "pictures": {pose: picture for own in pictures for pose, picture in own.items()},
    }
    families = sorted({stretch.family.value for capture in captures for stretch in capture.stretches})
    places = [correction.place for correction in unmatched]
    page = _template().render(
        data=json.dumps(data, separators=(",", ":")), families=families, unmatched=places
    )
    return printable(page).encode()


def _pictures(bank: Bank, poses: Sequence[int]) -> dict[int, tuple[str, int, str]]:
    return {
        pose: (bank.capture_of(pose).scene, bank.first_frame(pose).number, thumbnail_url(bank, pose))
        for pose in poses
    }


def _scene_card(bank: Bank, capture: CaptureLabels) -> _Card | None:
    if not (stretches := [stretch for stretch in capture.stretches if stretch.pose is not None]):
        return None
    live = [stretch for stretch in stretches if stretch.cluster is not None] or stretches
    first, last = stretches[0].first, stretches[-1].last
    poses = list(dict.fromkeys(stretch.pose for stretch in live))
    count = min(PICTURES_ON_A_CARD, len(poses))
    return {
        "title": f"{capture.scene} ({capture.variant})" if capture.variant else capture.scene,
        "detail": f"frames {first} to {last}",
        "range": [first, last],
        "places": [{"scene": capture.scene, "variant": capture.variant}],
        "pictures": [poses[(2 * at + 1) * len(poses) // (2 * count)] for at in range(count)],
        **scene_labels(capture.stretches, live),
    }


def _cluster_cards(captures: Sequence[CaptureLabels], clusters: Sequence[Cluster]) -> list[_Card]:
    members: dict[int | None, list[Stretch]] = defaultdict(list)
    ranges: dict[int | None, dict[tuple[str, str], list[tuple[int, int]]]] = defaultdict(dict)
    for capture in captures:
        for number, run in groupby(capture.stretches, lambda stretch: stretch.cluster):
            members[number] += (own := list(run))
            ranges[number].setdefault((capture.scene, capture.variant), []).append(
                (own[0].first, own[-1].last)
            )
    return [
        {
            "title": f"Cluster {number}",
            "detail": f"{cluster.family}, {cluster.phase}, {cluster.sprite_density} density, "
            f"{len(cluster.poses)} {'pose' if len(cluster.poses) == 1 else 'poses'}",
            "places": [
                {"scene": scene, "variant": variant, "frames": spelled_frames(own)}
                for (scene, variant), own in ranges[number].items()
            ],
            "pictures": _centre_to_edge(cluster.poses),
            **cluster_labels(members[number]),
        }
        for number, cluster in enumerate(clusters)
    ]


def _centre_to_edge(poses: Sequence[int]) -> list[int]:
    steps = PICTURES_ON_A_CARD - 1
    return list(dict.fromkeys(poses[at * (len(poses) - 1) // steps] for at in range(steps + 1)))


@cache
def _template() -> "Template":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    folder = shipped("templates")
    environment = Environment(loader=FileSystemLoader(folder), autoescape=True, undefined=StrictUndefined)
    environment.globals["inline"] = lambda name: Markup((folder / name).read_text("utf-8"))
    environment.filters["script_json"] = script_json
    return environment.get_template("corrections/page.html")
