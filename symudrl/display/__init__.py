"""Reports for terminals and for other programs."""
