"""Reading and writing MLIR faithfully. Every workaround for xDSL's text handling is here."""
