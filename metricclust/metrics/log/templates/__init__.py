"""From a masked event to the template of the statement that wrote it."""
