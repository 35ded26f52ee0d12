"""Health: what is wrong and what to do, then how each part is doing."""

from fastapi import APIRouter, Response

from helm.frontman.latency import latencies
from helm.home.settings import load_settings
from helm.interfaces.web.charts import dollars, latency_chart, seconds, spending_chart
from helm.interfaces.web.pages import Pages
from helm.interfaces.web.troubles import troubles
from helm.seats.roster import roster, scores
from helm.seats.spending import midnight, usage
from helm.sweep.report import report

DAYS = 14


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/health")
    def health() -> Response:
        settings, status, sources = load_settings(store.home), pages.status(), report(store)
        days, cap = [midnight(n).date() for n in range(1 - DAYS, 1)], settings.spending.daily_cap
        waits, used = latencies(store, midnight(1 - DAYS)), usage(store, DAYS)
        today = [row for row in used if row.day == days[-1].isoformat()]
        return pages.render(
            "health.html",
            "health",
            troubles=troubles(status, sources, waits, today, cap),
            status=status,
            sources=sources,
            days=DAYS,
            waits=[(each, latency_chart(each, days)) for each in waits],
            seats=roster(store, settings),
            used=used,
            today=today,
            cap=cap,
            spending=spending_chart(used, cap, days),
            dollars=dollars,
            seconds=seconds,
            scores=scores,
        )
