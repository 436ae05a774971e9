"""A picture of the errors before and after."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib.figure import Figure

from fma_tools.numerics.compare import Comparison

_FLOOR = 0.1


def error_plot(comparisons: Sequence[Comparison], title: str, image_format: str) -> bytes:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    figure.suptitle(title, parse_math=False)
    tail, means = figure.subplots(1, 2)
    tail.set(title="All results", xlabel="error (ulps)", ylabel="share with a larger error")
    means.set(title="Each kernel's mean error (ulps)", xlabel="before", ylabel="after")
    measured = [errors for each in comparisons if (errors := each.all_errors()).size]
    if measured:
        pooled = np.sort(np.concatenate(measured, axis=1), axis=1)
        thresholds = np.geomspace(_FLOOR, max(pooled.max(), 1), 400)
        for errors, label, style in zip(pooled, ("before", "after"), ("-", "--"), strict=True):
            share = 1 - np.searchsorted(errors, thresholds, side="right") / len(errors)
            tail.plot(thresholds, np.where(share > 0, share, np.nan), style, label=label)
        tail.set(xscale="log", yscale="log", ylim=(0.5 / pooled.shape[1], 1.2))
        tail.legend()
        points = np.maximum([errors.mean(axis=1) for errors in measured], _FLOOR)
        limits = (_FLOOR * 0.8, points.max() * 2)
        means.plot(limits, limits, color="grey", linewidth=1, label="equal; below is more accurate")
        means.scatter(points[:, 0], points[:, 1], s=14, color="tab:green", alpha=0.7)
        means.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
        means.legend()
    else:
        tail.text(0.5, 0.5, "no changed kernel has a finite result", ha="center")
    image = BytesIO()
    figure.savefig(image, format=image_format, dpi=120)
    return image.getvalue()
