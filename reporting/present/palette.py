"""A variant's colour and marker. Colours are from Okabe and Ito's and Paul Tol's colour-blind-safe palettes."""

COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#332288", "#999933", "#882255", "#44AA99", "#555555", "#AA4499",
)  # fmt: skip
MARKERS = "osD^vP<X>hp"


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker_of(index: int) -> str:
    return MARKERS[index % len(MARKERS)]
