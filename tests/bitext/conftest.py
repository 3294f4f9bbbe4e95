import pytest

from taiyaku.alignment.neural.settings import AlignerSettings


@pytest.fixture(scope="module", autouse=True)
def _each_aligner_is_loaded_once():
    load = AlignerSettings.load
    loaded = {}

    def load_once(settings, *placement):
        key = settings.identity, settings.device
        if key not in loaded:
            loaded[key] = load(settings, *placement)
        return loaded[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(AlignerSettings, "load", load_once)
        yield
