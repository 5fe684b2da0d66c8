"""A view as HTML that moves with no kernel. nbs/theme/sliders.html holds its script."""

import json
from base64 import b64encode
from html import escape
from io import BytesIO
from itertools import product

from PIL import Image

from factor_granule.views.sliders import Knob, View

DPI = 160


def data_address(image: Image.Image) -> str:
    """A picture as text. A plot has few colours, so a palette halves its size unseen."""
    small = image.quantize(128, Image.Quantize.FASTOCTREE)
    small.putpalette([255 if part > 250 else part for part in small.getpalette()])  # Keep white.
    small.save(file := BytesIO(), "webp", lossless=True)
    return "data:image/webp;base64," + b64encode(file.getvalue()).decode()


def knob_html(knob: Knob) -> str:
    """A slider between its name and its value."""
    return (
        f'<label><span>{escape(knob.name)}</span><input type="range" min="0" '
        f'max="{len(knob.values) - 1}" value="{knob.start}" '
        f'data-labels="{escape(json.dumps(knob.labels))}"><output></output></label>'
    )


def view_html(view: View) -> str:
    """The question, the sliders, and every frame with its caption."""
    frames = []
    for positions in product(*(range(len(knob.values)) for knob in view.knobs)):
        image, caption = view.frame(positions, DPI)
        frames.append((data_address(image), caption))
    listed = json.dumps(frames).replace("<", r"\u003c")  # A caption must not end the script.
    return (
        f'<div class="view"><p class="view-question">{escape(view.question)}</p>'
        + "".join(map(knob_html, view.knobs))
        + f'<img alt="" width="{image.width}" height="{image.height}">'
        + '<p class="view-caption" aria-live="polite"></p>'
        + f'<script type="application/json">{listed}</script></div>'
    )
