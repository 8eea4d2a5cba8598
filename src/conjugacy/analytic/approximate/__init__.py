"""Where conjugacy ends: the nearest closed forms for models that have none."""
