"""The control that selects which three classes a panel compares."""

from functools import partial

from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import ValueComboBox, create_label, create_row_layout
from visualizer.ui.widgets.ui_style import UiStyle


class ComparedClassSelector(QWidget):
    """One combo box for each of `Scene.compared_labels`."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self._workspace = session.workspace
        self.combos = [
            ValueComboBox(tr("Compared class {number}", number=number)) for number in (1, 2, 3)
        ]
        for index, combo in enumerate(self.combos):
            combo.value_selected.connect(partial(self._select_class, index))
        self.setLayout(
            create_row_layout(ui_style, create_label(tr("Classes"), "caption"), *self.combos)
        )

    def update_view(self, state: RenderState) -> None:
        """Select the compared classes of `state`. With fewer than three, disable the control."""
        scene = state.scene
        labels = scene.compared_labels
        options = [
            (scene.dataset.classes[label].name, label)
            for label in scene.run.model.active_classes.tolist()
        ]
        self.setEnabled(len(labels) == 3)
        for index, combo in enumerate(self.combos):
            combo.set_options(options, labels[index] if index < len(labels) else None)

    def _select_class(self, index: int, label: int) -> None:
        """Compare `label` at `index`. If it is compared already, swap the two entries."""
        labels = list(self._workspace.render_state.scene.compared_labels)
        if label in labels:
            labels[labels.index(label)] = labels[index]
        labels[index] = label
        first, second, third = labels
        self._workspace.set_display_options(compared_classes=(first, second, third))
