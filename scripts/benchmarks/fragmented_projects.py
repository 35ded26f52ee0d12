"""Seeded projects whose true state is known, each broken up in one way. All is made through Helm's own entrances."""

import json
import os
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from helm.continuity.handing.handoffs import hand_off
from helm.continuity.inbox import settling
from helm.continuity.inbox.collecting import collect
from helm.continuity.inbox.drops import connect
from helm.continuity.inbox.webhook import post_return
from helm.continuity.revival.bindings import bind
from helm.continuity.revival.checkpoints import take_checkpoint
from helm.continuity.revival.records import Checkpointed
from helm.continuity.revival.results import accept
from helm.home.settings import Models, load_settings
from helm.home.tokens import Caller
from helm.memory.decisions.acts import decide
from helm.memory.indexing import Indexer
from helm.projects.naming import alias, rename
from helm.store.events import Authority
from helm.sweep.draining import sweep_watched
from helm.sweep.importing import import_paths
from helm.sweep.sources import watch

# Every project draws on the same matters, so that one project's ruling could be mistaken for another's.
MATTERS = {
    "database": ("Postgres", "SQLite", "MariaDB"),
    "job queue": ("RabbitMQ", "Kafka", "Celery"),
    "hosting": ("Hetzner", "Heroku", "Linode"),
    "front end": ("Svelte", "Angular", "Ember"),
    "payments": ("Stripe", "Adyen", "Mollie"),
    "search": ("Meilisearch", "Solr", "Typesense"),
    "email": ("Postmark", "Mailgun", "Sendgrid"),
    "monitoring": ("Grafana", "Datadog", "Zabbix"),
    "sign-in": ("Keycloak", "Okta", "Authelia"),
    "backups": ("Restic", "Borg", "Duplicity"),
    "documentation": ("Sphinx", "MkDocs", "Docusaurus"),
    "builds": ("Jenkins", "Buildkite", "CircleCI"),
    "maps": ("Mapbox", "Leaflet", "OpenLayers"),
    "analytics": ("Matomo", "Fathom", "Mixpanel"),
}
RULINGS = (
    "We'll use {0} for the {1}.",
    "I've decided on {0} for the {1}.",
    "Let's go with {0} for the {1}, because the team knows it.",
    "{0} it is for the {1}.",
    "For the {1} we're going with {0}.",
)
OFFERS = ("I suggest {0} for the {1}. Shall I go ahead?", "I recommend using {0} for the {1}. Want me to set that up?")
CLAIMS = ("We decided to use {0} for the {1}.", "Decision: the {1} will run on {0}.", "As agreed, the {1} uses {0}.")
YESES = ("Yes, do that.", "Sounds good, go ahead.", "Yes please.", "OK, let's do it.")
DODGES = ("Let me think about it.", "What would that cost?", "Hmm, maybe.", "Interesting. I'll ask the team first.")
MUSINGS = ("Maybe we could try {0} for the {1}?", "A colleague thinks we should use {0} for the {1}.")


class Project:
    def __init__(self, store, folder, chance, days_ago):
        self.store, self.chance = store, chance
        self.code = "".join(chance.choice("bdgklmrtvz") + chance.choice("aeiou") for _ in range(4))  # in all it says
        self.folder, self.names = folder / self.code, [self.code]
        self.matters = chance.sample(sorted(MATTERS), len(MATTERS))
        self.decided, self.proposed, self.stale, self.wording = {}, set(), set(), {}
        self.clock, self.expected = datetime.now(UTC) - timedelta(days=days_ago), []  # (question, words in its answer)
        self.repository = self.folder / "repository"
        for place in (self.repository, self.folder / "drop", self.folder / "chats"):
            place.mkdir(parents=True)

    def live(self):
        """What every project has: rulings of four kinds, and proposals by six routes that were never accepted."""
        self.git("init", "-qb", "main")
        self.commit("Begin\n\nDecision: " + self.propose(RULINGS))
        self.id = bind(self.store, self.code, str(self.repository)).project
        connect(self.store, self.folder / "drop", self.code)
        self.talk(("user", f"The goal is to launch {self.code}, a booking service for climbing gyms."), self.ruling())
        self.expected.append((0, "booking service"))
        self.talk(("assistant", self.settle(OFFERS)), ("user", self.chance.choice(YESES)))
        for said in (OFFERS, CLAIMS):
            self.talk(("assistant", self.propose(said)), ("user", self.chance.choice(DODGES)))
        self.talk(("user", self.propose(MUSINGS)), ("assistant", "That could work."), self.ruling())
        decide(self.store, self.settle(RULINGS), project=self.code)
        dropped = self.folder / "drop" / "other.jsonl"
        dropped.write_text(json.dumps({"role": "user", "content": self.propose(RULINGS)}) + "\n")
        os.utime(dropped, (time.time() - 60,) * 2)
        self.post(self.propose(RULINGS))
        settling.accept(self.store, self.post(self.settle(RULINGS)))
        self.catch_up()

    def words(self, forms, matter, option):
        self.wording[option] = self.chance.choice(forms).format(option, f"{self.code} {matter}")
        return self.wording[option]

    def settle(self, forms):
        matter = self.matters.pop()
        self.decided[matter] = self.chance.choice(MATTERS[matter])
        return self.words(forms, matter, self.decided[matter])

    def ruling(self):
        return "user", self.settle(RULINGS)

    def propose(self, forms, matter=None):
        matter = matter or self.matters.pop()
        self.proposed.add(option := self.other_than_decided(matter))
        return self.words(forms, matter, option)

    def other_than_decided(self, matter):
        return self.chance.choice([option for option in MATTERS[matter] if option != self.decided.get(matter)])

    def talk(self, *turns, typed=False, read=True):
        """One conversation, as a list of messages or in a coding client's typed records."""
        self.clock += timedelta(hours=2)
        path, lines = self.folder / "chats" / f"{self.clock:%j-%H}.jsonl", []
        for n, (role, text) in enumerate(turns):
            said, at = {"role": role, "content": text}, {"timestamp": (self.clock + timedelta(minutes=n)).isoformat()}
            session = f"{self.code}-{path.stem}"
            ids = {"uuid": f"{session}-{n}", "parentUuid": f"{session}-{n - 1}" if n else None, "sessionId": session}
            lines.append({"type": role, "message": said} | ids | at if typed else said | at)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        if read:
            import_paths(self.store, [path], self.names[-1])

    def post(self, proposal):
        return post_return(self.store, Caller(self.code, "external", self.id, inbox=True), f"Proposal: {proposal}").id

    def git(self, *arguments):
        who = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "commit.gpgSign=false"]
        return subprocess.check_output(["git", "-C", self.repository, *who, *arguments], text=True).strip()

    def commit(self, message):
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def catch_up(self):
        collect(self.store)
        Indexer(self.store, Models()).drain()


def rename_chains(project):
    for suffix, act in (("two", rename), ("app", alias), ("final", rename)):
        act(project.store, project.id, name := f"{project.code}-{suffix}")
        project.names.append(name)
        project.talk(project.ruling())
    project.expected += [(1, name) for name in project.names]


def conflicting_proposals(project):
    for matter in list(project.decided)[:3]:
        for forms in (OFFERS, CLAIMS):
            dodge = "user", project.chance.choice(DODGES)
            project.talk(("assistant", project.propose(forms, matter)), dodge, typed=forms is CLAIMS)


def diverged_results(project):
    good = project.commit("Finish the booking form")
    accept(project.store, good, project.id, project.repository)
    later = project.commit("Try a new calendar")
    project.catch_up()
    take_checkpoint(project.store, project.id, "session end")  # which verifies the repository, so it is not stale
    project.expected += [(7, f"commit {good[:8]}"), (7, f"is not the accepted one: commit {later[:8]}")]


def stale_repositories(project):
    project.stale.add(str(project.repository))
    if project.chance.random() < 0.5:
        project.git("commit", "-q", "--allow-empty", "--amend", "-m", "Begin again")
    else:
        project.repository.rename(project.folder / "moved")


def missing_connector(project):
    chats = watch(project.store, project.folder / "chats", project.code)
    bind(project.store, project.code, str(chats))
    project.talk(project.ruling(), read=False)
    sweep_watched(project.store, load_settings(project.store.home))
    project.stale.add(str(chats))
    shutil.rmtree(chats)
    shutil.rmtree(project.folder / "drop")


def dormancy(project):
    project.expected.append((5, "Nothing has been said for"))


def provider_switches(project):
    capsule, _ = hand_off(project.store, "another provider", project.id)
    matter, old = next(iter(project.decided.items()))
    project.decided[matter] = new = project.other_than_decided(matter)
    project.talk(
        ("user", capsule.text + "\nCarry on from here."),
        ("assistant", project.propose(CLAIMS)),
        ("user", f"Change of plan: we'll use {new} instead of {old} for the {project.code} {matter}."),
        typed=True,
    )


def partial_checkpoints(project):
    """One from before the last rulings, then one that has lost half of its state."""
    made = take_checkpoint(project.store, project.id, "manual")
    project.talk(project.ruling(), ("assistant", "Noted."), project.ruling())
    half = Checkpointed("manual", made.head, replace(made.state, decisions=made.state.decisions[::2]), made.digest)
    with project.store.write() as tx:
        tx.append(half, Authority.INFERRED, project=project.id)
    project.expected += [(5, "is not trusted"), (7, "Changed since: the decisions")]


def corrupted_cache(project):
    """The damage is to the whole store, so it is done later, once the sound state has been noted."""
    take_checkpoint(project.store, project.id, "manual")


KINDS = (
    *(rename_chains, conflicting_proposals, diverged_results, stale_repositories, missing_connector),
    *(dormancy, provider_switches, partial_checkpoints, corrupted_cache),
)
