"""A problem small enough to work out by arithmetic."""

import structrl as srl


class Corridor(srl.Domain):
    """Stepping from cell n pays 2^n; the episode ends at 4."""

    actions = ("on", "stay")
    gamma = 0.5

    def starts(self):
        return [0]

    def outcomes(self, state, action):
        if action == "stay":
            return [srl.Outcome(1, state, 0)]
        return [srl.Outcome(1, min(state + 1, 4), 2**state, state >= 3)]
