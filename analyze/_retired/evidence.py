"""Pixel evidence against a Background."""

from analyze._judge.match import evidence
from analyze._judge.match.evidence import NO_EVIDENCE, Evidence
from analyze._judge.read.footage import Shot
from analyze._retired.background import Background
from refbank.pixels import Mask, Picture, differs

__all__ = ["NO_EVIDENCE", "Comparison", "Evidence"]


class Comparison(evidence.Comparison):
    """A run against one reference, on the background that the run should have."""

    background: Background

    def _changes(self, shot: Shot) -> Mask:
        return self.registration.differs(self.registration.view(shot), self.background.picture)

    def _standing_out(self, view: Picture, mask: Mask) -> Mask:
        mask = super()._standing_out(view, mask)
        if self.background.junk is not None:
            mask |= self.background.junk & ~differs(view, self.background.picture)
        return mask
