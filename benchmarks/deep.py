"""Steps a second of TD3 and PPO on one core, beside Stable-Baselines3, sb3-contrib and sbx.

Every library has the same networks, environments, batches and number of updates. Compiling is left
out. "fused" is a built-in problem inside JAX's loop; "live" is the Gymnasium environment that the
peers step. With --full, TD3 also runs with layers of 300.
"""

import os
import sys
from functools import partial

os.environ["PJRT_NPROC"] = os.environ["OMP_NUM_THREADS"] = "1"

import gymnasium
import sb3_contrib
import sbx
import stable_baselines3
from stable_baselines3.common.vec_env import DummyVecEnv
from timing import seconds, show

import structrl as srl

TD3_ENVS, TD3_ROLLOUT, BATCH = 4, 10, 256
PPO_ENVS, PPO_ROLLOUT, EPOCHS, MINIBATCHES, WIDTH = 8, 128, 4, 4, 64
PPO_ROUND = PPO_ENVS * PPO_ROLLOUT


def environment(name):
    return gymnasium.make(name) if name in gymnasium.registry else srl.make_env(name)


def copies(name, count):
    return DummyVecEnv([partial(environment, name)] * count)


def our_rate(spec, domain, steps):
    domain = srl.make_domain(domain)
    agent = srl.make_agent(spec, domain, evaluate_every=0)
    srl.train(agent, domain, steps)
    return steps / seconds(lambda: srl.train(agent, domain, steps), repeats=2)


def peer_rate(model, steps):
    model.learn(steps)
    return steps / seconds(lambda: model.learn(steps, reset_num_timesteps=False), repeats=2)


def td3(library, name, width):
    return library.TD3(
        "MlpPolicy",
        copies(name, TD3_ENVS),
        batch_size=BATCH,
        learning_starts=0,
        train_freq=TD3_ROLLOUT,
        gradient_steps=TD3_ENVS * TD3_ROLLOUT,
        policy_kwargs={"net_arch": [width, width]},
    )


def ppo(build, name, policy="MlpPolicy", **layers):
    return build(
        policy,
        copies(name, PPO_ENVS),
        n_steps=PPO_ROLLOUT,
        n_epochs=EPOCHS,
        batch_size=PPO_ROUND // MINIBATCHES,
        policy_kwargs={"net_arch": [WIDTH, WIDTH], **layers},
    )


def compare(title, spec, name, peers, steps):
    """A row for each way in which we step `name` and for each peer."""
    ours = {"live": our_rate(spec, environment(name), 2 * steps)}
    if name not in gymnasium.registry:
        ours["fused"] = our_rate(spec, name, 2 * steps)
    theirs = {peer: peer_rate(build(), steps) for peer, build in peers.items()}
    return [
        [title, name, way, rate, peer, peer_steps, f"{rate / peer_steps:.1f}×"]
        for way, rate in ours.items()
        for peer, peer_steps in theirs.items()
    ]


rows = []
for width, steps in [(64, 600), (300, 200)] if "--full" in sys.argv else [(64, 600)]:
    spec = f"td3(width={width}, batch={BATCH}, updates_per_step=1, warm_up=0, envs={TD3_ENVS})"
    libraries = {"Stable-Baselines3": stable_baselines3, "sbx": sbx}
    peers = {name: partial(td3, each, "point-maze", width) for name, each in libraries.items()}
    rows += compare(f"TD3, layers of {width}", spec, "point-maze", peers, steps)

shared = f"envs={PPO_ENVS}, rollout={PPO_ROLLOUT}, epochs={EPOCHS}, minibatches={MINIBATCHES}"
for name in ("movement-bandits", "CartPole-v1"):
    peers = {"Stable-Baselines3": partial(ppo, stable_baselines3.PPO, name)}
    rows += compare("PPO", f"ppo({shared})", name, peers, 8 * PPO_ROUND)

name = "t-maze(length=40)"
recurrent = partial(ppo, sb3_contrib.RecurrentPPO, name, "MlpLstmPolicy", lstm_hidden_size=WIDTH)
spec = f"ppo({shared}, lstm=True)"
rows += compare("PPO with LSTMs", spec, name, {"sb3-contrib": recurrent}, 2 * PPO_ROUND)
show(
    "Steps a second", ["agent", "problem", "stepped", "structrl", "peer", "its rate", "ratio"], rows
)
