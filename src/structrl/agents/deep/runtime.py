"""How JAX is set up for small networks. Settings that the user has made stay."""

import os
from typing import Any

import jax

from structrl.core.compiling.cache import cache_directory

SECONDS_WORTH_CACHING = 0.05


def configure() -> None:
    # A second thread adds almost nothing to one run; the core is better spent on a second seed.
    os.environ.setdefault("PJRT_NPROC", "1")
    if jax.config.values["jax_compilation_cache_dir"] is None:
        update: Any = jax.config.update
        update("jax_compilation_cache_dir", str(cache_directory() / "jax"))
        update("jax_persistent_cache_min_compile_time_secs", SECONDS_WORTH_CACHING)
