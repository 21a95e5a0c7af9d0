"""Where frames come from: a camera, a folder or the simulator."""
