"""Everything that is asked of z3: real arithmetic, Boolean circuits and linear programs."""
