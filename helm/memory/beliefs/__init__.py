"""Generalisations over the record. They act only once they are ratified."""
