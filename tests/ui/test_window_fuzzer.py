"""Run the window fuzzer with a fixed seed."""

from window_fuzzer import SIZES, WindowFuzzer

from visualizer.scene.panels import PANELS


def test_random_actions_preserve_invariants_and_cover_every_panel(
    create_driver, tmp_path, monkeypatch
):
    fuzzer = WindowFuzzer(create_driver(size=SIZES[1]), tmp_path, monkeypatch)
    fuzzer.run(2_000, seed=0)
    assert len(fuzzer.commands_used) > 100
    assert fuzzer.panels_shown == set(PANELS)
