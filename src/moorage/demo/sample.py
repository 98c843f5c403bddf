"""The demo's repository, and what the stand-in does for each of its tasks."""

from typing import NamedTuple

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Corner shop\n\nA sample project for the Moorage demo.\n",
    "cart.py": '''"""The shopping cart."""


def total(prices):
    amount = sum(prices)
    return amount
''',
    "catalog.py": '''"""The products."""

PRICES = {"apple": 0.5, "bread": 2.25, "cheese": 6.75}


def search(text):
    return [name for name in sorted(PRICES) if text.lower() in name.lower()]


def label(name):
    return f"{name}: {PRICES[name]}"
''',
    "export.py": '''"""The old CSV export."""


def to_csv(rows):
    return "\\n".join(",".join(map(str, row)) for row in rows)
''',
    "test_shop.py": """import unittest

import cart
import catalog


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total([40, 20]), 60)

    def test_search(self):
        self.assertEqual(catalog.search("EA"), ["bread"])

    def test_label(self):
        self.assertIn("2.25", catalog.label("bread"))
""",
}


class Edit(NamedTuple):
    """Replaces `old` in a file. An empty `old` appends, and a `new` of None deletes the file."""

    path: str
    old: str
    new: str | None


class Script(NamedTuple):
    edits: tuple[Edit, ...]
    reply: str
    question: str = ""  # Asked before the edits.
    seconds: float = 1.5
    # Git's arguments for each step that comes before the edits, and for each that follows them.
    git_before: tuple[str, ...] = ()
    git_after: tuple[str, ...] = ()
    follow_up: "Script | None" = None  # What the next prompt gets.


# Whichever of the discount and the shipping lands second conflicts with the other in this line.
_DISCOUNTED = "return amount * (1 - CODES.get(code, 0))"
_SHIPPED = "return amount if amount >= 50 else amount + 4.9"

SCRIPTS = {
    "Add a discount code": Script(
        (
            Edit(
                "cart.py",
                "\n\ndef total(prices)",
                '\nCODES = {"WELCOME": 0.1}\n\n\ndef total(prices, code=None)',
            ),
            Edit("cart.py", "return amount", _DISCOUNTED),
        ),
        "`total` now takes a discount code.\n\n- `WELCOME` takes 10% off.\n"
        "- An unknown code changes nothing.",
    ),
    "Show prices with a currency": Script(
        (Edit("catalog.py", "{PRICES[name]}", "${PRICES[name]:.0f}"),),
        "Labels now show a dollar sign, as in `bread: $2`.",
        follow_up=Script(
            (Edit("catalog.py", ":.0f", ":.2f"),),
            "I had rounded to whole dollars. Labels now keep their cents: `bread: $2.25`.",
        ),
    ),
    "Remove the old CSV export": Script(
        (Edit("export.py", "", None),),
        "I removed `export.py`. Nothing imported it.",
        question="May I delete export.py?",
    ),
    "Charge for shipping": Script(
        (Edit("cart.py", "return amount", _SHIPPED),),
        "Orders below 50 now pay 4.90 for shipping. Should the discount count toward that limit?",
    ),
    "Speed up the product search": Script(
        (Edit("catalog.py", "name.lower()]", "name]"),),
        "Product names are lower case already, so the search no longer converts each one.",
        seconds=120,
    ),
    "Document the discount codes": Script(
        (Edit("README.md", "", "\n## Discounts\n\nThe code `WELCOME` takes 10% off.\n"),),
        "The README has a section on discounts.",
    ),
}
_RESOLVE = Script(
    (
        Edit("cart.py", _SHIPPED, _DISCOUNTED),
        Edit("cart.py", _DISCOUNTED, f"amount *= 1 - CODES.get(code, 0)\n    {_SHIPPED}"),
    ),
    "I merged main. The discount now comes first, and shipping is charged on what is left.",
    git_before=("commit -qam Update", "merge -q --no-commit -X ours main"),
    git_after=("commit -qam Merge",),
)
# Tasks that stay in the queue until another has landed.
WAITS_FOR = {"Document the discount codes": "Add a discount code"}


def script_for(prompts: list[str]) -> Script:
    """The script for the last of a conversation's prompts."""
    if "resolve the conflicts in cart.py" in prompts[-1]:
        return _RESOLVE
    script = SCRIPTS.get(prompts[0])
    for _ in prompts[1:]:
        script = script.follow_up if script else None
    note = Edit("NOTES.md", "", f"- {prompts[-1].splitlines()[0][:200]}\n")
    reply = "I am a scripted stand-in with no model behind me, so I noted that in `NOTES.md`."
    return script or Script((note,), reply)
