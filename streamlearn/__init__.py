"""Learns what drives what, after how long and how surely, from IoT sensor streams."""
