"""Files of models, logs and agents."""

from structrl.registry.entries import Family

FAMILY = Family(
    exports=(
        "core.archive:load_explanation",
        "files.write:write_log",
        "registry.files:learn_from_log",
        "registry.files:write_model",
        "registry.loading:load_agent",
    )
)
