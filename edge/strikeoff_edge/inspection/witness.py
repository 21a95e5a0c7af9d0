"""Shows why a whole screen is blamed: the paper's two hypotheses on the frame's wrong pixels, and a picture."""

from typing import Any

import numpy as np

from strikeoff_edge.inspection.blame import published_scores, score
from strikeoff_edge.inspection.examine import across_edges, points_in_view
from strikeoff_edge.inspection.levels import distance_squared, raised
from strikeoff_edge.inspection.pictures import good_and_bad
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.view import View

WRONG_PIXELS = 40
# Neighbouring pixels share the model's errors, so all of them together count as this many.
INDEPENDENT_PIXELS = 8


def witness(view: View, reference: Reference, screen: int) -> dict[str, Any]:
    """Looks at all screens alike; `screen` only chooses where the picture is taken."""
    job = reference.job
    steps = np.array([-3, -1, 0, 2], np.intc)
    points = np.concatenate(
        [across_edges(view, job.sites.probes, 300, steps), points_in_view(view, job.sites.samples, 500)[0]]
    )
    colours, places, seen = view.read(points.astype(np.float32))
    if not seen.any():
        return {}
    points, colours, places = points[seen], colours[seen], places[seen]
    expected = raised(reference.taught[points[:, 1] % job.period[1], points[:, 0] % job.period[0]])
    worst = np.argsort(-distance_squared(np.log(colours / expected), reference.weave + 0.02, 0.03))[:WRONG_PIXELS]
    scores = score(reference, points[worst], colours[worst], taught=True)
    changed = np.logaddexp(scores.extra, scores.lack)
    shown = worst[np.argmax(changed[:, screen] >= changed.max(1) - 0.5)]
    return {
        "changed": (INDEPENDENT_PIXELS * changed.mean(0)).tolist(),
        "position": covers_at(job.covers, points[worst]).sum(1).tolist(),
        "colour": published_scores(reference, colours[worst]),
        "picture": good_and_bad(view, job, *places[shown].tolist()),
    }
