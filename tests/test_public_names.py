import pkgutil

import fiftyone_mwd as mwd


def test_no_module_has_a_verbs_name_which_importing_it_would_take_over():
    assert not {module.name for module in pkgutil.iter_modules(mwd.__path__)} & set(mwd.__all__)
