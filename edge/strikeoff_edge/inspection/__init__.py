"""From frames to evidence: register, compare, measure."""
