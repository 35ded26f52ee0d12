"""Which passages still lack a vector. Kept apart from the embedder so that asking costs no import."""

from helm.store.ledger import Reader

CURSOR = "embedded"  # every passage up to this id has been dealt with
UNEMBEDDED = "FROM passages WHERE id > ? AND prose AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = passages.id)"


def embedder_in_use(store: Reader) -> str | None:
    name: str | None = store.value("SELECT embedder FROM vector_space")
    return name


def count_unembedded(store: Reader) -> int:
    return int(store.value(f"SELECT count(*) {UNEMBEDDED}", store.cursor(CURSOR)))
