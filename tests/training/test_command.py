from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

import fiftyone_mwd as mwd
from fiftyone_mwd.cli import commands
from fiftyone_mwd.model.encoder import LARGE, SMALL


@pytest.mark.parametrize(
    ("flags", "include", "settings"),
    [
        ("", None, {}),
        ("--include a --include b --large", ["a", "b"], {"size": LARGE}),
        ("--no-include --small", [], {"size": SMALL}),
    ],
)
def test_a_round_changes_only_what_the_command_names(monkeypatch, flags, include, settings):
    monkeypatch.setattr(mwd, "train", train := Mock())
    assert CliRunner().invoke(commands, f"train --name reef {flags}").exit_code == 0
    assert (train.call_args.kwargs["include"], train.call_args.kwargs["settings"]) == (include, settings)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--name reef --include a --no-include", "either --include or --no-include"),
        ("--labels a.csv --out model --include a", "go with --name"),
        ("--name reef --recipe paper --large", "for the recipe quick"),
    ],
)
def test_options_that_exclude_each_other_are_refused(flags, message):
    error = CliRunner().invoke(commands, f"train {flags}").exception
    assert isinstance(error, mwd.MwdError) and message in str(error)
