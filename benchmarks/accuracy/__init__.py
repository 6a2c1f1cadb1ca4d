"""How right the graph is with default settings, measured against every target."""
