"""What cycles all the time, such as waves: each place takes only the colours that references show there."""

from collections.abc import Iterator

import numpy as np

from analyze._judge.compare.claims import Claim, Moment, allowed, unchecked
from analyze._judge.register.looks import garbage
from refbank.pixels import Mask, differs

RANK = 40


def of_dump(moment: Moment, open_: Mask) -> Iterator[Claim]:
    setting, registration = moment.setting, moment.setting.registration
    reference, view = registration.reference, moment.view
    if not setting.ambient or not open_.any():
        return
    known, cycles = np.zeros(view.shape, bool), [(reference.layers.cycle, registration.at)]
    if reference.record.stage is not None:
        cycles.append((reference.bank.known.cycles[reference.record.stage], registration.stage_at))
    for cycle, (across, down) in cycles:
        x, y = cycle[:, 0] + across, cycle[:, 1] + down
        inside = (x >= 0) & (x < view.shape[1]) & (y >= 0) & (y < view.shape[0])
        places = (y * view.shape[1] + x)[inside]
        known.ravel()[places[~differs(view.ravel()[places], cycle[inside, 2].view(np.uint32))]] = True
    fitting = np.zeros(view.shape, bool)
    for zone, palette in setting.ambient:
        places = np.flatnonzero(zone & open_)
        fitting.ravel()[places[palette.holds(view.ravel()[places])]] = True
    # Where a pose lacks a pixel, what cycles behind it shows.
    fitting[moment.pose.box.slices] &= ~moment.pose.mask
    yield allowed(fitting & known)
    # The phases are not all known for another tide, before another backdrop, or from few frames.
    is_complete = len(reference.layers.cycle) and not setting.varied and not reference.record.sparse
    if not is_complete and (unknown := fitting & ~known).any():
        yield unchecked(unknown & ~garbage(view, fitting), "unknown phases of what cycles")
