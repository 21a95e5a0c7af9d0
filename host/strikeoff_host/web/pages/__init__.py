"""One blueprint for each area of the dashboard."""

from strikeoff_host.web.pages import api, bands, defects, handover, health, live, maintenance, rollers, settings

BLUEPRINTS = [area.blueprint for area in (live, defects, bands, rollers, maintenance, handover, settings, api, health)]
