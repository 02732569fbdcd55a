"""The build's thresholds. Shares are of 1; sizes are pixels unless named otherwise."""

# Raise this with any change to how takes are surveyed or split, so that stored steps are not reused.
RECIPE = 13

# Surveying
SAMPLE_FRAMES = 32  # enough for each wave phase to show in each quarter of a scene
CUT_SHARE = 0.5  # of the picture; more than any actor covers
LONE_TITLE_FRAMES = 3  # with one scene to go by, a title must be held this long before its cut
MOVING_CAMERA_SHARE = 0.4  # of a typical frame is off the plate
SPARSE_MOVING_CAMERA_SHARE = 0.15  # lower, because frames in between match no pose's pixels
CLEAR_SKY = 0.2  # times as often as a cloud, a pixel of it may show an actor in the colours of the sky
SCREEN_FIT = 0.85  # a reference this near the profile's screen size is a crop of it

# Learning stages
SHARED_PATCHES = 25  # distinctive 8 x 8 patches at one displacement; chance gives none
COMMON_SHARE = 0.7  # of the scenes; any one cloud or pose is in fewer
STAGE_EXTENT = 0.04  # of the picture; what moves between scenes and is smaller is an actor
STAGE_AGREEMENT = 0.6  # of the scenes; an actor stands on one spot in fewer
STAGE_PIECE_SHARE = 0.05  # of the largest piece; stars and glitter are smaller
HOME_SLACK = 4  # thin tips are lost from an outline
POOL_CAPTURES = 25  # more voters change nothing and cost memory

# Correcting plates
DONOR_AGREEMENT = 0.75  # around the actors; another ocean agrees less
DONOR_SLACK = 0.12  # below the best donor's agreement
DONOR_CAPTURES = 9
DONOR_VOTES = 2  # with fewer, a glimpse of the backdrop in the take itself counts for more
FIXTURE_VOTES = 4  # fewer captures can have an actor on one spot
DONOR_REACH = 70  # around what moves; wider than an actor who only moves his head
ACTOR_AREA = 10
ACTOR_SOLID_SHARE = 0.15  # clouds and other water have none
ACTOR_CHANGING_SHARE = 0.6  # an actor who walks away uncovers all of his place
PALE_ACTOR_AREA = 60  # in the colours of sea or sky, less is a stray vote
ACTOR_REACH = (25, 70)  # across and down from what moves; the still parts of an actor are nearer
OTHER_PROP_AREA = 20  # differs beyond that reach, where a capture has a prop otherwise than the rest
OTHER_PROP_SHARE = 0.2  # of its region; more than an actor hides
