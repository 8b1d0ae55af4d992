"""Rooms over HTTP: friends answer in private on their phones, and all see one pick."""
