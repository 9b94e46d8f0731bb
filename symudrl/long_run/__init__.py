"""Proofs that π_n converges. docs/proofs/long-run.md has the mathematics.

`problem` and `circuit` write the step down, `search` guesses a proof, `check` decides it, and
`convergence` keeps it. `flow` bounds the objective from below without a proof of convergence, and
`tubes` follows the orbits of a whole range of a parameter.
"""
