"""What every layer needs: the budget, caches, the lock, escaping, and the reading of files."""
