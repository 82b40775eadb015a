"""The supported input and output sizes."""

MIN_CLASSES = 2
MAX_CLASSES = 32
MAX_POINTS = 1_000_000
MAX_FILE_BYTES = 200_000_000
MAX_IMAGE_SIDE = 16_384
# The height and width of one image of a dataset, and the number of values in all of its images.
MIN_SAMPLE_SIDE = 2
MAX_SAMPLE_SIDE = 64
MAX_PIXEL_VALUES = 16_000_000
# Squares and products of coordinates must stay far below float64's maximum.
MAX_COORDINATE = 1e30
