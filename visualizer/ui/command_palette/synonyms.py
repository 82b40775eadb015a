"""Search terms that a command's text does not contain, by command name."""

from visualizer.common.i18n import mark_for_translation

_BOUNDARY_TERMS = mark_for_translation("decision boundary, hyperplane")
_LOGIT_TERMS = mark_for_translation("logits, scores")
_OVERFLOW_TERMS = mark_for_translation("overflow, underflow, NaN, log-sum-exp, numerical stability")
_GRADIENT_TERMS = mark_for_translation("backpropagation, derivative, gradient descent")

SYNONYMS = frozendict(
    {
        "lesson_boundaries": _BOUNDARY_TERMS,
        "extended_lines": _BOUNDARY_TERMS,
        "lesson_scores": _LOGIT_TERMS,
        "explain_planes": _LOGIT_TERMS,
        "lesson_code": _OVERFLOW_TERMS,
        "panel_calculator": _OVERFLOW_TERMS,
        "lesson_gradient": _GRADIENT_TERMS,
        "panel_step": _GRADIENT_TERMS,
        "lesson_cross-entropy": mark_for_translation("cost function, log loss, NLL"),
        "lesson_separable": mark_for_translation("regularization, weight decay, ridge"),
        "lesson_scaling": mark_for_translation("normalization, feature scaling, z-score"),
        "lesson_hidden": mark_for_translation("neural network, MLP, deep learning, overfitting"),
        "panel_probe": mark_for_translation("probe, inference, probabilities"),
        "panel_results": mark_for_translation("results, confusion matrix, accuracy, recall"),
        "panel_weights": mark_for_translation("parameters, coefficients, bias, intercept"),
        "make_lesson": mark_for_translation("lesson editor"),
        "pin": mark_for_translation("probe, crosshair"),
        "play": mark_for_translation("play, pause, run"),
        "solve": mark_for_translation("solve, optimum, minimize"),
        "export": mark_for_translation("save figure, picture, print, animation"),
        "present": mark_for_translation("full screen, slide show, projector"),
    }
)
