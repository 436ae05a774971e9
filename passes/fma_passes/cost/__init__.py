"""What a choice of fusions costs, and the searches for the best choice."""
