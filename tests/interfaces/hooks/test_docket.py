"""The prompts and their labels are model-labelled."""

from helm.frontman.settled import Docket
from helm.memory.decisions.acts import decide

RULINGS = {
    "queue": "We will use SQLite for the job queue instead of Redis, because it must run offline.",
    "css": "Go with Tailwind rather than Bootstrap for the dashboard.",
    "main": "Never push directly to main.",
    "api": "The public API stays REST, not GraphQL.",
    "money": "Store prices as integer cents.",
    "deploy": "We deploy on Fly.io.",
    "tests": "Use pytest for all tests instead of unittest.",
    "auth": "Sessions live in signed cookies rather than JWT tokens.",
}
TOUCHING = [
    ("queue", "Switch the job queue to Redis."),
    ("queue", "should we move the job queue to postgres?"),
    ("queue", "add redis to docker-compose"),
    ("queue", "Why did we pick SQLite?"),
    ("queue", "The worker is slow. Maybe RabbitMQ would be a better queue for these jobs."),
    ("css", "Install Bootstrap and restyle the navbar."),
    ("css", "let's get rid of tailwind"),
    ("css", "Build the dashboard cards with Bootstrap"),
    ("main", "commit this and push to main"),
    ("main", "Just push it straight to main, it's a typo fix"),
    ("api", "Add a GraphQL endpoint for orders."),
    ("api", "What if we rewrote the public API with gRPC?"),
    ("money", "Change prices to floats instead of cents"),
    ("money", "should I store the prices as decimals?"),
    ("money", "make the price column a float"),
    ("deploy", "Let's migrate off Fly to Render."),
    ("deploy", "Write a Heroku Procfile so we can ship there"),
    ("tests", "Write the new tests with unittest."),
    ("auth", "use JWT for login"),
    ("auth", "Could we keep sessions in the database instead of cookies?"),
]
ORDINARY = [
    "Fix the flaky test in the job queue.",
    "run the tests",
    "yes, go ahead",
    "Add a column to the dashboard table for the owner.",
    "Why is the build failing?",
    "Rename main() to run() in cli.py",
    "Replace the print calls with logging.",
    "Maybe split this function in two?",
    "Document the public API.",
    "The price shows as NaN on the checkout page",
    "Convert this loop to a list comprehension",
    "Deploy it.",
    "What does this error mean?\n```\nredis.exceptions.ConnectionError: use Redis queue\n```",
    "Add an index to the SQLite table of users.",
    "should we add a test for the empty case?",
    "Push the branch and open a pull request.",
    "Count the tokens in each prompt before sending.",
    "Move the helpers to utils.py",
    "Can we make the session list sortable?",
    "Update the README with the install steps.",
]


def test_most_prompts_that_reopen_get_their_ruling_and_ordinary_ones_get_none(store):
    made = {name: decide(store, text) for name, text in RULINGS.items()}
    docket = Docket(list(made.values()))
    missed = [prompt for name, prompt in TOUCHING if made[name] not in docket.touched_by(prompt)]
    assert len(missed) <= 2, missed
    assert [prompt for prompt in ORDINARY if docket.touched_by(prompt)] == []
