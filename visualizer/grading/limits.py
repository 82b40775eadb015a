"""The documented limits of a submission."""

MAX_SUBMISSION_BYTES = 20_000_000
MAX_NUMBER_COUNT = 1_000_000  # also the maximum number of lines
MAX_NUMERAL_LENGTH = 400
MAX_SNAPSHOT_COUNT = 10_001  # steps at which a log may state the weights
MAX_WEIGHT = 1e100
# The key is replayed to the larger of MIN_REPLAY_LIMIT and REPLAY_FACTOR times its step count.
MIN_REPLAY_LIMIT = 10_000
REPLAY_FACTOR = 10
