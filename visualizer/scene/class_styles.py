"""The default class colors and marker shapes, in assignment order."""

# The first ten derive from the hues of Okabe and Ito and of Petroff. They are adjusted for contrast
# on light and dark backgrounds, and to be distinguishable with each type of color blindness. Each
# later color maximizes its distance from all earlier ones for normal vision.
CLASS_COLORS = (
    "#3763ea",  # blue
    "#efa627",  # orange
    "#00ab8d",  # green
    "#e92c1b",  # red
    "#983ea9",  # purple
    "#3bc2fe",  # sky
    "#ff6bc2",  # pink
    "#857953",  # khaki
    "#97c186",  # sage
    "#526870",  # slate
    "#a883ff", "#067a03", "#c39096", "#5d8cc4", "#ab4c5f", "#8a9c03", "#cf7707", "#bd6ab4",
    "#fe6d6b", "#aeaae5", "#2ac35c", "#8168d0", "#0770af", "#01876a", "#e58efd", "#df4b7a",
    "#079c32", "#ac5702", "#6facbc", "#877096", "#09a0fe", "#f997a3",
)  # fmt: skip

MARKER_SHAPES = (
    "circle", "square", "triangle", "diamond", "plus", "star", "triangle-down", "cross",
    "pentagon", "hourglass", "triangle-right", "sparkle", "triangle-left", "bowtie",
    "tripod", "sun",
)  # fmt: skip

# The second sixteen markers have a small hole. A hollow marker would look like a test point.
PIERCED_SUFFIX = "-pierced"
MARKERS = (*MARKER_SHAPES, *(shape + PIERCED_SUFFIX for shape in MARKER_SHAPES))
