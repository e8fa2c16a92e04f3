"""Files of models, logs and agents."""

from structrl.registry.entries import Family

FAMILY = Family(
    exports=(
        "core.archive:load_explanation",
        "registry.loading:load_agent",
    )
)
