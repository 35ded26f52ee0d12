"""What each project may read besides itself. Every scoped query asks, so it is a table and not a view."""

from helm.store.ledger import Transaction

# Neither a merge nor a grant carries local-only text into a project that is not local-only.
_REACH = """
    WITH RECURSIVE
        joined AS MATERIALIZED (
            SELECT source, target FROM accepted_merges WHERE source NOT IN local_projects OR target IN local_projects
        ),
        within (reader, source) AS (
            SELECT target, source FROM joined
            UNION SELECT reader, joined.source FROM within JOIN joined ON target = within.source
        )
    SELECT reader, source, true FROM within
    UNION ALL SELECT reader, source, false FROM standing_grants WHERE source NOT IN local_projects OR reader IN local_projects
"""


def work_out_reach(tx: Transaction) -> None:
    """In the transaction of whatever could change it: a merge, a ruling, a grant, a policy or an erasure."""
    tx.execute("DELETE FROM project_reads")
    tx.execute(f"INSERT INTO project_reads {_REACH}")
