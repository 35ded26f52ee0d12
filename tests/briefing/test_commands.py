import subprocess
import sys
import time
from datetime import datetime

from helm.briefing.morning import SENT
from helm.orders import outbox


def test_the_digest_before_there_is_one_and_bad_input(helm, store, propose):
    propose("You prefer \x1b[31mmetric units.")
    head, shown = store.head(), helm("digest").stdout + helm("review").stdout
    assert (shown.count("metric"), "\x1b" in shown, store.head()) == (2, False, head)
    assert helm.json("review")[0]["rulings"] == ["ratify", "edit", "reject"]
    assert "not a date" in helm.fails("digest", "--date", "soon")
    assert "no digest for" in helm.fails("digest", "--date", "yesterday")
    assert "Nothing with the id" in helm.fails("mute", "zzzz")


def test_the_real_courier_posts_a_missed_digest_and_reading_it_delivers_it(helm, store, propose):
    belief = propose("You prefer metric units.")
    with store.write() as tx:
        tx.move_cursor(SENT, datetime.now().astimezone().toordinal() - 5)
    with subprocess.Popen([sys.executable, "-m", "helm.daemons.courier"]) as courier:
        deadline = time.monotonic() + 120
        while not outbox.waiting(store) and courier.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        courier.terminate()
    assert helm.json("digest")["found"]["items"][0]["id"] == belief
    [post] = outbox.waiting(store)
    assert (helm("digest").stdout.strip(), outbox.waiting(store)) == (post.text, [])
    assert helm.json("mute")["id"] == belief
    assert "metric" not in helm("digest", "--now").stdout
