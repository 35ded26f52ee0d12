from pathlib import Path

from helm.store.schema import Feature

ENTITIES = Feature(migrations=Path(__file__).with_name("migrations"))
