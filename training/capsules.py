"""Fits which remarks a capsule keeps, on the sessions in capsules/. They are model-written, and ★ ends what is needed.

Usage: python -m training.capsules
"""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from helm.continuity.capsule.exchanges import exchanges_in
from helm.continuity.capsule.salience import WEIGHTS, signs_in
from helm.continuity.capsule.talk import Scope, talk_in
from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.indexing import Indexer
from helm.projects.identity import find_project
from helm.sweep.importing import import_paths
from helm.wiring import open_store

LEAST_SESSIONS = 4  # that a sign must occur in, so that none learns one session's subject


def examples(store, path, scratch):
    _, *parts = re.split(r"^<<(user|assistant)>>\s*", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    turns, stars = [], {}
    for n, (role, marked) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
        stretches = re.split(r" ?★", marked.strip())
        stars[str(n)] = [len("".join(stretches[: count + 1])) for count in range(len(stretches) - 1)]
        turns.append({"role": role, "content": "".join(stretches), "id": str(n)})
    (file := scratch / f"{path.stem}.json").write_text(json.dumps(turns))
    import_paths(store, [file], path.stem)
    Indexer(store, Models()).drain()
    talk = talk_in(store, Scope([find_project(store, path.stem)], None))
    for _, said, signs in signs_in(exchanges_in(talk)):
        for remark, own in zip(said.remarks, signs, strict=True):
            places = stars[said.message.payload.source.message_id]
            yield path.stem, own, any(remark.span.start < place <= remark.span.stop + 1 for place in places)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        store = open_store(prepare_home(Path(scratch) / "home"))
        paths = sorted(Path(__file__).with_suffix("").glob("train-*.txt"))
        sessions, signs, needed = zip(*(e for path in paths for e in examples(store, path, Path(scratch))), strict=True)
    spread = Counter(sign for sign, _ in {(sign, s) for s, own in zip(sessions, signs, strict=True) for sign in own})
    columns = DictVectorizer()
    rows = columns.fit_transform({sign: 1 for sign in own if spread[sign] >= LEAST_SESSIONS} for own in signs)
    model = LogisticRegression(C=0.08, fit_intercept=False, max_iter=1000)
    held_out = cross_val_predict(model, rows, needed, groups=sessions, cv=LeaveOneGroupOut(), method="predict_proba")
    print(
        f"{sum(needed)} of {len(needed)} remarks are needed; held-out AUC {roc_auc_score(needed, held_out[:, 1]):.3f}"
    )
    weights = zip(columns.feature_names_, model.fit(rows, needed).coef_[0].round(2).tolist(), strict=True)
    WEIGHTS.write_text(json.dumps({sign: weight for sign, weight in weights if weight}, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
