"""A seeded rotary screen range under an area camera, for the demo, tests and soaks."""

from strikeoff_edge.sources.simulator.artwork import Design
from strikeoff_edge.sources.simulator.camera import Mount
from strikeoff_edge.sources.simulator.cloth import Cloth
from strikeoff_edge.sources.simulator.export import write_frames, write_job
from strikeoff_edge.sources.simulator.families import FAMILIES, make_design
from strikeoff_edge.sources.simulator.faults import KINDS, Fault
from strikeoff_edge.sources.simulator.line import Range, small_range
from strikeoff_edge.sources.simulator.meadow import meadow

__all__ = [
    "FAMILIES",
    "KINDS",
    "Cloth",
    "Design",
    "Fault",
    "Mount",
    "Range",
    "make_design",
    "meadow",
    "small_range",
    "write_frames",
    "write_job",
]
