"""The unit as an appliance: from a source of frames to the tower and the link."""
