"""Rulings. Only the operator's words or acts make one."""
