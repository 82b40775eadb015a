"""The panels around the plot. Each one displays the `RenderState` passed to `update_view`."""
