"""From the wrong dumps to findings, the dominant one first."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from analyze._judge import thresholds as limit
from analyze._judge.compare.ledger import Books
from analyze._judge.decide.case import Defect
from analyze._judge.read.footage import Frame
from analyze.model import Finding, Mode


@dataclass(frozen=True)
class Stretch:
    defect: Defect  # of the first dump
    first: Frame
    last: Frame
    dumps: int = 1
    is_objection: bool = False


def stretches_of(books: Books, defects: Mapping[int, Defect], frames: Sequence[Frame]) -> list[Stretch]:
    """Dumps with the same fault, a few good ones apart at most."""
    timeline, stretches = books.timeline, list[Stretch]()
    latest: dict[object, int] = {}
    for frame in frames:
        account, playing = books.accounts[frame.index], timeline.playing_at(frame.index)
        own = [(defects[frame.index], False)] if account.unexplained else []
        for line in account.objections if frame.index not in timeline.usurped else ():
            own.append(
                (
                    Defect(line.entry.mode or "content_changed", None, line.box, line.pixels, line.entry.why),
                    True,
                )
            )
        for defect, is_objection in own:
            n = latest.get(key := (playing, defect.mode, is_objection and defect.phrase))
            if n is not None and frame.index - stretches[n].last.index <= limit.MIN_DUMPS + 1:
                stretches[n] = replace(stretches[n], last=frame, dumps=stretches[n].dumps + 1)
            else:
                latest[key] = len(stretches)
                stretches.append(Stretch(defect, frame, frame, is_objection=is_objection))

    def is_main(stretch: Stretch) -> bool:
        return timeline.playing_at(stretch.first.index) is timeline.main is not None

    weights: Counter[tuple[bool, Mode]] = Counter()
    for stretch in stretches:  # a fault that explains some dumps is likely right about the rest
        weights[is_main(stretch), stretch.defect.mode] += stretch.dumps * (
            1 + (stretch.defect.mode != "content_changed")
        )
    return sorted(
        stretches,
        key=lambda s: (
            s.first.index not in timeline.usurped,
            not is_main(s),
            not s.is_objection,
            -weights[is_main(s), s.defect.mode],
            s.first.index,
        ),
    )


def finding_of(books: Books, stretch: Stretch) -> Finding:
    timeline, defect = books.timeline, stretch.defect
    playing = timeline.playing_at(stretch.first.index)
    framing = timeline.framing_at(stretch.first.index)
    where = "" if playing is None or playing is timeline.main else f"in {playing.scene}, "
    if playing and timeline.main and where and playing.scene == timeline.main.scene:
        where = f"when {playing.scene} plays again, "
    sentence = f"From frame {stretch.first.number}, {where}{defect.phrase}."
    box = defect.box and framing.in_dump(defect.box)
    return Finding(defect.mode, stretch.first.number, stretch.last.number, box, defect.pixels, sentence)
