"""Acts, in plain words. Code carries each one out, and says exactly what it did."""
