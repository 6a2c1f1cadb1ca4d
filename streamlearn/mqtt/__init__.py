"""Everything that speaks to a broker. It uses paho's public API only, and no threads."""
