"""What every other part builds on. Nothing here knows a metric, an engine or a format."""
