"""MDPs, tasks and policies: validated once, immutable afterwards."""
