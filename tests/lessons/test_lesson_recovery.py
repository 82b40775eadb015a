"""Lesson attempts are kept under Recover Unsaved Work."""

from test_lesson_pause_and_resume import open_step

from visualizer.storage.recovery_file import load_recovery


def test_attempt_that_changes_only_a_setting_is_recoverable(create_driver):
    driver = open_step(create_driver(), "rates", 5)
    driver.fill_field(driver.central_widget.lesson_bar.step_controls.fields["lr"], "1.5")
    driver.press_keys("Return", "PgDown", "PgUp")
    recovery = driver.window.autosave.recovery_store
    driver.window.close()
    driver.wait_until_idle()
    paths = recovery.directory.glob("*.replaced")
    assert [load_recovery(path).scene.settings.lr for path in paths] == [1.5]
