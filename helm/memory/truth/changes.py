from pathlib import Path

from helm.store.schema import Feature

TRUTH = Feature(migrations=Path(__file__).with_name("migrations"))
