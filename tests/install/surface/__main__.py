"""Rewrites the listing from the present code. Run it at a release, and at no other time."""

from tests.install.surface import RELEASED, listing

RELEASED.write_text("\n".join(listing(promised_only=True)) + "\n", encoding="utf-8")
