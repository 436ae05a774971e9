"""Files and text, whatever their language. Nothing here imports xDSL until it must."""
