"""One shift on one sheet of paper."""

import math
import time

from flask import Blueprint, render_template, request

from strikeoff_host.queries import bands, costs, defects, plant, production, trends
from strikeoff_host.web.context import scope

# Every list is cut to this many lines, so that the worst of shifts still fits the sheet.
LINES = 5

blueprint = Blueprint("handover", __name__, url_prefix="/handover")


@blueprint.get("")
def sheet() -> str:
    whole = scope({"range": request.args.get("range")})
    now_s = time.time()
    shift = whole.site.shift_at(whole.site.parse(request.args["at"]) if request.args.get("at") else now_s)
    during = whole.between(shift.start_s, shift.end_s)
    return render_template(
        "handover.html",
        asked=whole,
        lines=LINES,
        shift=shift,
        running=shift.start_s <= now_s < shift.end_s,
        earlier=whole.site.iso(shift.start_s - 1),
        later=whole.site.iso(shift.end_s) if shift.end_s <= now_s else None,
        ranges=sorted(production.production(during), key=lambda row: -row["metres"]),
        jobs=production.jobs_printed(during),
        still_open=defects.still_open(whole.between(-math.inf, shift.end_s), LINES + 1),
        stations=costs.cost(during, "station", limit=LINES),
        kinds=costs.cost(during, "kind", limit=LINES),
        uninspected=production.uninspected(during),
        work=trends.work_log(during, LINES + 1),
        findings=[each for each in bands.findings(during) if each["source"] != "page"][::-1],
        incidents=list(plant.incidents(during, 1)),
    )
