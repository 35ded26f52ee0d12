"""What a project is called and what a request may see."""
