"""The released thresholds: the judge's, and those that only retired code still uses."""

from analyze._judge.thresholds import *  # noqa: F403

STAGE_IN_PLACE = 0.9  # of the landmarks; no search is needed
SAME_BACKDROP_TILES = 0.08  # of 16 x 16 tiles differ at most; another ocean differs in 0.4
FRONT_PROP_FILL = 0.12  # of the prop's box
JUNK_AREA = 40  # of something solid in an unfamiliar backdrop
SLID_SHARE = 0.95  # of the backdrop's pixels that tell; another backdrop agrees by chance in fewer
SLID_AREA = 0.02  # of the picture must tell
SEAM_SHARE = 0.6  # of a column or row
NOISE_AREA = 10  # on another backdrop, stray pixels at a sprite's edge come in smaller pieces
MIRROR_AGREEMENT = 0.85
FAMILIAR_TEXTURE = 0.8  # of a sprite's 2 x 2 blocks; scrambled pixels reach 0.5
COLOUR_PURITY = 0.85  # of the changed pixels follow one colour map
SCENERY_PICTURES = 3  # a scene without its actors shows no more pictures than this
FINDING_GAP = 3  # good dumps within one finding
POSITION_SLACK = 4  # the stage's home is estimated from its outline
BETWEEN_TILE = 16
BETWEEN_FACTOR = 1.0  # a tile may be this many times as far from both neighbours as they are from each other
PERSISTENT_DUMPS = 3  # in a row with the same difference in the same place: no flicker
WIPE_DUMPS = 0.2  # of the scene's dumps, at most
RIVAL_HOPE = 0.25  # of the dumps; a rival must have half of them to be the one playing
HOPEFUL_POSE = 0.7  # of its probes; a prop can hide the rest
MAX_BAR = 0.05
MOSTLY_EXTRA = 0.7
COLOURS_RESTORED = 0.7
