"""Many seeds of many agents, and the statistics over them."""
