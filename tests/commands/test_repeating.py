from reporting.commands.runs.run_folder import new_results
from reporting.config.load import load_params


def test_the_command_sets_the_variables_that_named_a_runtime_and_no_others(monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_VULKAN_LIBRARY", "/my builds/libvulkan_backend.so")
    monkeypatch.setenv("PARAKEET_REPORT_HELPER", "/unused/parakeet_helper")

    def command(variant):
        return new_results(load_params(None, {"variants": [variant]}), "parakeet-report run mine.yaml").command

    setting = "PARAKEET_REPORT_VULKAN_LIBRARY='/my builds/libvulkan_backend.so'"
    assert command("vulkan-fp32") == f"{setting} parakeet-report run mine.yaml"
    assert command("xnnpack-fp32") == "parakeet-report run mine.yaml"
