"""The judge's thresholds. Shares are of 1; sizes are pixels unless named otherwise."""

# Memory
PICTURE_CACHE_BYTES = 160 * 2**20  # an ordinary run fits; a longer one is decoded again as needed
FOREGROUND_CACHE = 200  # dumps
SAMPLE_DUMPS = 20  # for what is estimated once a run

# Framing
MAX_SCALE = 16
MIN_IN_VIEW = 0.8  # of the reference's picture; overscan crops take under 0.15
MAX_OVERSCAN = 0.15  # of a side may show picture that the reference lacks
MAX_BAR = 0.05  # of a side may be hidden by each of two equal black bars
CROP_SHOWN = 0.35  # of a keyframe's landmarks, which may be some frames away
CLEARLY_BETTER = 0.1  # share of landmarks by which a crop must beat the centred one

# Colour
TONE_SLOPES = (0.3, 3.6)  # a display curve is no flatter or steeper; a wrong tint is
COLOUR_MAP_GAIN = 0.5  # a colour map must leave at most this much of the error
MIN_COLOUR_ERROR = 6.0  # mean, of 255; cutting to 15 bits alone makes 4
WIDESPREAD = 0.15  # of the lit pixels
COLOURS_RESTORED = 0.7  # averaged over the reference's colours, so that painting all one colour fails

# Triage
SCREEN_DIFFERENCE = 0.03  # of a title's lit pixels, such as a blinking prompt
BARE_BACKDROP_SOLID = 0.15  # of the stage's area, at most, is not water or sky in a bare backdrop
STAGE_IN_PLACE = 0.9  # of the landmarks; no search is needed
STAGE_SHOWN = 0.45  # of the landmarks; an actor or a hole hides fewer, and chance matches under 0.2
POSE_SHOWN = 0.8  # of a pose's probes
POSE_PROBES = 30  # fewer prove nothing
PICTURE_SHOWN = 0.55  # correlation of thumbnails, for a moving camera

# The run's own background
PLAIN_DUMPS = 4  # that need no other background than the reference's, for none to be looked for
SAME_BACKDROP_TILES = 0.08  # of 16 x 16 tiles differ at most; another ocean differs in 0.4
PROP_CHANGE = 40
MOVING_PROP_CHANGE = 0.05  # of the prop's region; a tide changes 0.3
FRONT_PROP_FILL = 0.12  # of the prop's box
JUNK_AREA = 40  # of something solid in an unfamiliar backdrop
SLID_SHARE = 0.95  # of the backdrop's pixels that tell; another backdrop agrees by chance in fewer
SLID_AREA = 0.02  # of the picture must tell
SEAM_SHARE = 0.6  # of a column or row

# Evidence
NOISE_AREA = 10  # on another backdrop, stray pixels at a sprite's edge come in smaller pieces
SPLASH_REACH = 6  # what floats is drawn with some water around it
SPRITE_AREA = 24  # less foreground than this is no sprite
ONE_KIND = 0.85  # of the wrong pixels, for them to be called simply missing or simply extra
MOSTLY_EXTRA = 0.7  # lower, since what is extra also covers the actor
RIM_COLOUR = 0.02  # of the pixels around a difference; a rarer colour is not the surroundings'
LIKE_SURROUNDINGS = 0.7  # of the pixels where an actor is gone; the rest is furniture that he hid
UNLIKE_SURROUNDINGS = 0.25  # of an actor's pixels, at least, have colours that his surroundings lack
EXPLAINED = 0.35  # of the wrong pixels may remain after a shift or a colour map
MIRROR_AGREEMENT = 0.85
FAMILIAR_TEXTURE = 0.8  # of a sprite's 2 x 2 blocks; scrambled pixels reach 0.5
COLOUR_PURITY = 0.85  # of the changed pixels follow one colour map
COST_TIE = 0.15  # probes are a sample, so poses this close in cost are told apart by their pixels
TIED_POSES = 6
NEARLY = 0.1  # of the foreground is wrong at most, where a pose that ties with this one may be right
SCENERY_PICTURES = 3  # a scene without its actors shows no more pictures than this
FINDING_GAP = 3  # good dumps within one finding
POSITION_SLACK = 4  # the stage's home is estimated from its outline
SEARCHED_DUMPS = 6  # that get a search for a shift; the rest try the shifts already found

# Frames between sparse references
MOTION_REACH = 2  # frames either side that show where things move
MOTION_MARGIN = 5
BETWEEN_SIZES = (0.5, 1.6)  # of the smallest and the largest foreground in the frames around
LASTING_COLOUR = 8  # in every frame around, for a colour to be missed
COLOUR_KEPT = 0.25  # of the fewest pixels that such a colour has
SHAPED_AREA = 100  # a smaller sprite changes shape altogether from one pose to the next
SHAPES_KEPT = 0.6  # times the familiarity that the frames around have to each other
MIRROR_LEAD = 0.15  # by which the mirror image is more familiar, where a sprite faces the wrong way
HOLE_RIM = 7  # pixels of a sprite that border on its missing piece
FLICKER_SPECK = 32  # a shot or a spark
FLICKER_SIZE = 1.5  # times the usual change between two reference frames
FLICKER_DUMPS = 4  # in a row
FLICKER_SHARE = 0.25  # of the dumps
BETWEEN_TILE = 16
BETWEEN_FACTOR = 1.0  # a tile may be this many times as far from both neighbours as they are from each other
BETWEEN_FLOOR = 10.0  # mean difference, of 255, that any tile may have
PERSISTENT_DUMPS = 3  # in a row with the same difference in the same place: no flicker

# Time. Costs are in units of one dump that matches nothing.
LAG_COST, LEAD_COST = 0.12, 0.08  # for each expected step by which the path falls behind or runs ahead
LOOP_COST, JUMP_COST = 0.25, 2.0
LATE_START_COST = 0.3
RATE_TIE = 0.2  # paths this close in cost are equally good, and the shortest coverage counts
MIN_COVERAGE = 0.8
MIN_DUMPS = 3
SKIP_FACTOR = 6  # a step this many times the usual one skipped part of the scene
MAX_SKIP = 0.3  # of the scene, beyond the usual step
END_STEPS = 2  # dump intervals from an end of the scene, where frames of uneven length leave it unsure
STILL_SHARE = 0.95  # of its time in one picture makes a scene a still
SAME_LOOK_COST = 0.04
SLOWEST_SPEED = 0.5
TIMED_HOLD_FACTOR = 1.3  # times the reference's own hold, where its duration is known
WIPE_DUMPS = 0.2  # of the scene's dumps, at most
UNREADABLE_SHARE = 0.2  # of the scene's dumps; fewer are like any gap between dumps
FOREGROUND_IN_VIEW = 0.5
HOLD_FACTOR = 2.5  # times the reference's own hold, since frames differ in duration
LONGEST_FRAME = 220  # emulator frames that one frame of unknown duration can last, on a slow port
LONGEST_ANIMATED_FRAME = 20  # the same where waves keep the engine updating
UNLIKELY_HOLD = 1e-4  # chance of dumps meeting one pose so often by luck
WIPE_SHARE = 0.05  # of the picture is blacked out by a wipe, at least

# Retrieval
NEIGHBOURS = 8
CONFIRMED = 0.97  # of a proposed pose's pixels are there
SAME_PICTURE = 0.995
LEFT_OVER = 0.9  # of a foreground must be covered; a pose lacks what equals its own plate
VOTING_DUMPS = 12
TIE_DISTANCE = 0.05  # cosine; poses further apart are not the same picture
RIVALS = 3  # other scenes tried in full
FOREIGN_SHARE = 0.25  # of the dumps must show only the other scene, for it to be the one playing
RIVAL_HOPE = 0.25  # of the dumps; a rival must have half of them to be the one playing
HOPEFUL_POSE = 0.7  # of its probes; a prop can hide the rest
