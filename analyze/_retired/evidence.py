"""Pixel evidence against a Background."""

from analyze._judge.match import evidence
from analyze._judge.match.evidence import NO_EVIDENCE, Evidence
from analyze._retired.background import Background
from refbank.pixels import Mask, Picture, differs

__all__ = ["NO_EVIDENCE", "Comparison", "Evidence"]


class Comparison(evidence.Comparison):
    """A run against one reference, on the background that the run should have."""

    background: Background

    def _standing_out(self, view: Picture) -> Mask:
        mask = super()._standing_out(view)
        if self.background.junk is not None:
            mask |= self.background.junk & ~differs(view, self.background.picture)
        return mask
