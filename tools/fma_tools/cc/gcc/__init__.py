"""Keep lists and hunts under GCC, which hands over no IR for a pass to run on."""
