"""From each frame's evidence to defects: raised, updated and cleared. Distances are whole micrometres."""
