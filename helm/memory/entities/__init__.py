"""People, organisations, products and things."""
