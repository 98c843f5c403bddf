"""Publishes what clients need to know about each agent profile."""

from moorage.agents import profiles
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.protocol.profiles import KNOWN_AGENTS, KnownAgent, ProfileSettings


def publish_profiles(collections: Collections, settings: LiveSettings) -> None:
    """Fill the `KNOWN_AGENTS` collection, and refill it whenever the settings change."""
    known = collections.live(KNOWN_AGENTS)

    def refill() -> None:
        in_force = profiles.in_force(settings.current.tables(ProfileSettings))
        for name in known.keys() - in_force.keys():
            known.drop(name)
        for name, each in in_force.items():
            agent = KnownAgent(
                resumable=bool(each.resume_args),
                cache_seconds=each.cache_seconds,
                untried=each.untried,
            )
            known.put(name, agent)

    refill()
    settings.changed.connect(refill)
