"""How near stored passages are to a question's vector."""

import apsw
import numpy as np
import sqlite_vec
from numpy.typing import NDArray

from helm.memory.recall.vectors import quantised
from helm.store.ledger import Reader, listed


def cosines(store: Reader, vector: NDArray[np.float32], passages: NDArray[np.int64]) -> NDArray[np.float32]:
    """NaN for a passage that has no vector."""
    _load_sqlite_vec(store.db)
    sql = """SELECT (SELECT 1 - vec_distance_cosine(vec_int8(vector), vec_int8(?1)) FROM vectors WHERE passage = value)
             FROM json_each(?2)"""
    return np.array(store.column(sql, quantised(vector), listed(passages.tolist())), np.float32)


def _load_sqlite_vec(db: apsw.Connection) -> None:
    if not db.execute("SELECT 1 FROM pragma_function_list WHERE name = 'vec_int8'").fetchall():
        db.enable_load_extension(True)
        db.load_extension(sqlite_vec.loadable_path())
        db.enable_load_extension(False)
