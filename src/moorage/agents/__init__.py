"""The rules for coding agents: how their states are read, and how they are started and resumed.

The code here is shared by all agents and names none. What is particular to one is in its folder
under `shipped`. `moorage.host.agents` applies these rules to running terminals.
"""
