"""The data figures of Štrupl et al., drawn from certified values and the repaired bounds.

The paper's initial policies and grids of δ are not published, so these are seeded ones of ours.
Its maps of the grid world show no data, and are left out.
"""
