"""What users ask and get back: lazy quantities, their evaluation, and results."""
