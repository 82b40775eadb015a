"""The command definitions, one module per menu. Buttons, shortcuts and tooltips use them too."""
