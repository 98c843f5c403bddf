"""The agents that run in this host's terminals. The rules that it applies are in `moorage.agents`.

`registry` notices each agent and gives it a `tracker`, which follows its state. `launching` and
`waking` start it. The other modules answer calls about it, or serve those four.
"""
