"""The commands that keep a study safe."""
