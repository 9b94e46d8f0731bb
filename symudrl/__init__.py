"""An exact verifier for the theory of upside-down RL, GCSL and decision transformers.

The public names are listed in __init__.pyi. Each is imported on first use, so that the command
line starts without SymPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
