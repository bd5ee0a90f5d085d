"""fc-train and fc-simulate as commands."""

import io
import subprocess
import sys

import holidays
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from fc_runtime import Forecaster
from fc_trainer import api, cli, simulate
from fc_trainer.reading import read_problem
from fc_trainer.settings import Settings

TRAIN = "from fc_trainer.cli import main; main()"
GOOD = "date,a,b\n" + "".join(f"2024-01-{day:02},{day},{day % 3}\n" for day in range(1, 21))
OPEN_DAYS = [day for day in pd.date_range("2024-03-01", "2024-05-31").strftime("%F") if day not in holidays.DE()]
SHUT_ON_HOLIDAYS = "date,sales\n" + "".join(f"{day},{50 + at % 7}\n" for at, day in enumerate(OPEN_DAYS))
REFUSALS = [
    (None, "--horizon 3", "data.csv"),
    ("", "--horizon 3", "empty"),
    ("date,a\n2024-01-01,x\n2024-01-02,y\n", "--horizon 3", "numbers"),
    ("date,a\n2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n", "--horizon 3", "Too few rows"),
    (GOOD, "", "--horizon"),
    (GOOD, "--horizon 0", "--horizon"),
    (GOOD, "--horizon 1000000", "--horizon"),
    (GOOD, "--horizon 3 --targets c", "'c'"),
    (GOOD, "--horizon 3 --known a --past A", "more than one"),
    (GOOD, "--horizon 3 --known a,b", "nothing to forecast"),
    (GOOD, "--horizon 3 --family transformer", "'transformer'"),
    (GOOD, "--horizon 3 --preset paper --strategy direct", "--preset paper"),
    (GOOD, "--horizon 3 --season weekly", "--season"),
    (GOOD, "--horizon 3 --time-limit nan", "--time-limit"),
    (GOOD, "--horizon 3 --trials -1", "--trials"),
    (GOOD, "--horizon 3 --out data.csv", "same file"),
    (GOOD, "--horizon 3 --report data.onnx", "same file"),
    (GOOD, "--horizon 3 --out nowhere/model.onnx", "no folder"),
    (GOOD, "--refit data.onnx", "data.onnx"),
    (GOOD, "--horizon 3", "data.onnx exists and is not an fc-edge model"),
    (GOOD, "--horizon 3 --holidays Narnia", "'NARNIA'"),
    (GOOD, "--horizon 3 --holidays AU-XX", "VIC"),
    (GOOD, "--horizon 3 --holidays DE --family var", "--holidays needs a network"),
    ("a\n" + "1\n5\n2\n" * 5, "--horizon 3 --holidays DE", "needs dates"),
    (SHUT_ON_HOLIDAYS, "--horizon 3 --holidays DE", "no readings on most holidays, such as 2024-05-20"),
    (GOOD, "--horizon 3 --out new.onnx --future plan.csv", "--report"),
]


@pytest.mark.parametrize(("text", "options", "cause"), REFUSALS)
def test_bad_input_gets_one_line_before_tensorflow_and_harms_nothing(tmp_path, monkeypatch, text, options, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "start_tensorflow", lambda *_: pytest.fail("TensorFlow was started"))
    (tmp_path / "data.onnx").write_bytes(b"the old model")
    if text is not None:
        (tmp_path / "data.csv").write_text(text)
    result = CliRunner().invoke(cli.main, ["data.csv", *options.split()])
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr
    assert (tmp_path / "data.onnx").read_bytes() == b"the old model"
    assert text is None or (tmp_path / "data.csv").read_text() == text


def run_python(code, *arguments, **options):
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options)


def test_reading_and_checking_the_data_imports_no_tensorflow(tmp_path):
    (tmp_path / "data.csv").write_text(GOOD)
    code = "import atexit, sys; atexit.register(lambda: print('tensorflow' in sys.modules)); " + TRAIN
    assert run_python(code, "data.csv", "--horizon", 3, "--known", "a,b", cwd=tmp_path).stdout == "False\n"


def test_without_the_extra_it_says_how_to_install_it():
    done = run_python("import sys; sys.modules['tensorflow'] = None; " + TRAIN, "x.csv", "--horizon", 3)
    assert done.returncode == 1
    assert 'pip install "fc-edge[train]"' in done.stderr


def test_simulated_data_trains_with_a_leaderboard_and_no_log_noise(tmp_path):
    text = CliRunner().invoke(simulate.main, ["--rho", "0.9", "--missing", "0.15", "--seed", "3"]).stdout
    assert pd.read_csv(io.StringIO(text)).isna().sum().tolist() == [0, 0, 7, 0]
    (tmp_path / "sales.csv").write_text(text)
    unused = "print([name for name in ('keras', 'matplotlib', 'statsmodels') if name in sys.modules])"
    code = f"import atexit, sys; atexit.register(lambda: {unused}); {TRAIN}"
    done = run_python(code, "sales.csv", "--horizon", 6, "--trials", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("[]\n"), "what a default search has no use for is not imported"
    assert "seasonal naive" in done.stdout
    assert "VAR" in done.stdout
    assert [line.split()[0] for line in done.stderr.splitlines() if " s  " not in line] == ["Read", "Wrote"]
    assert Forecaster.load(tmp_path / "sales.onnx").card.horizon == 6


@pytest.mark.parametrize(("options", "on_holidays"), [({"aggregate": "sum"}, 0), ({}, 20)])
def test_holidays_that_are_zero_or_have_readings_are_taken(options, on_holidays):
    days = pd.date_range("2024-03-01", "2024-05-31").strftime("%F")
    frame = pd.DataFrame({"date": days, "sales": np.where(days.isin(OPEN_DAYS), 50 + np.arange(92) % 7, on_holidays)})
    problem = read_problem(
        frame[frame["sales"] > 0], 3, Settings(holidays="DE"), options, {"targets": (), "known": (), "past": ()}, None
    )
    np.testing.assert_array_equal(problem.values[:, 0], frame["sales"])
