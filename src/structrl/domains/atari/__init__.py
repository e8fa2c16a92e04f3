"""Atari games on the real emulator, seen as boxes of colour."""
