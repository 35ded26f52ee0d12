"""The models: fetching, converting and running them."""
