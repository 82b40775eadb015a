"""Model-written pen strokes of the ten digits, on a 10 × 10 grid with y pointing down.

The constants of the stroke rasterization were chosen with `TUNING_DIGITS` only.
"""

import numpy as np

# A semicolon separates strokes. Each digit has two letterforms.
TUNING_DIGITS = {
    0: ("5,0 2,1 1,5 2,9 5,10 8,9 9,5 8,1 5,0", "6,0 3,1 2,5 3,10 6,10 8,5 7,1 5,0"),
    1: ("5,0 5,10", "3,3 6,0 6,0 6,10"),
    2: ("2,2 4,0 7,0 8,3 5,7 2,10 2,10 9,10", "2,1 5,0 7,2 6,5 3,9 3,10 6,9 9,10"),
    3: ("2,1 5,0 8,2 4,5 4,5 8,6 8,9 5,10 2,9", "2,0 7,0 7,0 4,4 4,4 8,5 8,9 2,10"),
    4: ("6,0 1,7 1,7 9,7;7,3 7,10", "3,0 2,5 2,6 8,6;7,0 7,10"),
    5: ("8,0 3,0 3,0 2,5 2,5 6,4 8,7 6,10 2,9", "3,0 3,4 3,4 7,4 8,8 5,10 2,10;3,0 9,0"),
    6: ("7,0 4,1 2,6 3,10 7,10 8,7 6,5 2,7", "5,0 3,4 2,8 5,10 8,9 8,6 4,6 3,8"),
    7: ("2,0 8,0 8,0 4,10", "2,0 8,0 8,0 4,10;3,5 9,5"),
    8: ("7,1 5,0 2,1 3,4 7,6 8,9 5,10 2,9 3,6 7,3 7,1", "5,5 2,3 4,0 7,0 8,3 5,5 2,8 5,10 8,8 5,5"),
    9: ("8,2 5,0 2,2 3,5 8,4 8,1 8,1 8,7 6,10 2,9", "8,1 4,0 2,3 4,5 8,3 8,1 8,1 7,10"),
}
EVALUATION_DIGITS = {
    0: ("4,0 1,3 1,8 4,10 8,8 9,3 6,0 3,1", "5,0 3,2 3,8 5,10 7,8 7,2 5,0 4,1"),
    1: ("6,0 5,5 5,10", "3,2 5,0 5,0 5,10;3,10 7,10"),
    2: ("1,3 3,0 7,1 7,4 1,10 1,10 8,9", "3,1 6,0 8,2 7,6 4,10 2,9 3,7 6,9 9,10"),
    3: ("3,0 7,0 7,3 5,4 5,4 8,6 7,10 3,10", "1,2 4,0 7,1 6,4 3,5 3,5 7,5 9,8 5,10 1,8"),
    4: ("7,10 7,0 7,0 1,6 1,6 10,6", "4,0 1,6 1,7 9,6;7,2 6,10"),
    5: ("8,0 2,1 2,1 2,4 2,4 7,4 8,7 7,10 3,10 1,8", "9,0 4,0 3,1 3,4 7,5 7,9 2,10"),
    6: ("8,1 5,0 2,3 2,9 5,10 8,8 7,5 4,5 2,7", "6,0 2,5 2,9 6,10 8,8 6,6 3,7"),
    7: ("1,1 9,0 9,0 6,5 5,10", "2,2 2,0 2,0 8,1 8,1 5,10;4,6 9,5"),
    8: ("5,0 2,2 5,4 8,2 5,0;5,4 1,7 5,10 9,7 5,4", "8,1 4,0 3,2 6,6 6,9 3,10 2,8 5,4 8,1"),
    9: ("7,4 4,5 2,3 4,0 7,1 8,5 7,9 3,10", "7,0 3,1 2,4 5,5 7,2 7,0 7,0 7,10"),
}


def parse_strokes(text):
    """Return the strokes of `text`, centered on 0, and rounded except at doubled vertices."""
    strokes = []
    for part in text.split(";"):
        vertices = np.array([pair.split(",") for pair in part.split()], float) / 10 - 0.5
        for _ in range(2):
            cuts = np.stack([3 * vertices[:-1] + vertices[1:], vertices[:-1] + 3 * vertices[1:]], 1)
            vertices = np.vstack([vertices[:1], cuts.reshape(-1, 2) / 4, vertices[-1:]])
        strokes.append(vertices)
    return strokes


def generate_drawings(digits, variant_count, seed, size_range, max_slant):
    """Yield (label, strokes) for randomly scaled, slanted, warped and moved copies of `digits`."""
    rng = np.random.default_rng(seed)
    for label, letterforms in digits.items():
        for text in letterforms * variant_count:
            size = rng.uniform(*size_range)
            matrix = size * np.array(
                [[rng.uniform(0.7, 1.1), 0], [rng.uniform(-1, 1) * max_slant, 1]]
            )
            center = 0.5 + rng.uniform(-1, 1, 2) * (0.9 - size) / 2
            phases = rng.uniform(0, 2 * np.pi, 2)
            strokes = [
                (stroke + 0.03 * np.sin(6 * stroke[:, ::-1] + phases)) @ matrix + center
                for stroke in parse_strokes(text)
            ]
            yield label, tuple(tuple(map(tuple, stroke.clip(0, 1).tolist())) for stroke in strokes)
