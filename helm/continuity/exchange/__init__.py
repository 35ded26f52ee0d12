"""Taking the record out of one Helm, and into another."""
