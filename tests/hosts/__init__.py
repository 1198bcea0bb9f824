"""Real agent hosts on a scripted stand-in for the model. `tests/hosts/run` installs and runs them."""
