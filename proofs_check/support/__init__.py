"""The papers' notation, which several modules of the ledger share."""
