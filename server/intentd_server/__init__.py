"""The intentd server and command line. Programs use the `intentd` SDK instead."""
