import logging
import signal
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest

from deepexhaustive.cli.command import plain_messages
from deepexhaustive.errors import Error, printable
from deepexhaustive.runtime.workers import attempt

ROOT = Path(__file__).parents[2]
NAME = "a\x1b[2J\n\u202eb"
ESCAPED = r"a\x1b[2J\n\u202eb"
CORPUS = "IL-2\tB-protein\nbinds\tO\n"


class OutOfMemoryError(MemoryError):
    """As in CuPy."""


def throw(error):
    raise error


def shown(error):
    with pytest.raises(click.ClickException) as caught, plain_messages():
        raise error
    return caught.value.format_message()


def in_shell(arguments, folder):
    (folder / "a.conll").write_text(CORPUS)
    command = f"PYTHONUNBUFFERED= PYTHONPATH='{ROOT}' '{sys.executable}' -m deepexhaustive "
    return subprocess.run(
        command + arguments, shell=True, cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "error", [Error(NAME), FileNotFoundError(2, "No such file", NAME), click.UsageError(NAME)]
)
def test_a_name_in_an_error_cannot_drive_the_terminal(error):
    assert shown(error).startswith(ESCAPED)


def test_a_name_in_the_log_cannot_drive_the_terminal(capsys):
    with plain_messages():
        for level in (logging.INFO, logging.WARNING, logging.ERROR):
            logging.getLogger("deepexhaustive.any").log(level, "%s", NAME)
    assert capsys.readouterr().err == f"{ESCAPED}\nwarning: {ESCAPED}\nError: {ESCAPED}\n"


def test_ordinary_text_in_any_script_is_not_escaped():
    text = "C:\\κB 肺部 👩‍🔬 می‌خواهم\xa0.txt"
    assert printable(text) == text


def test_a_message_is_printed_once_however_blocks_nest(capsys):
    with plain_messages(), plain_messages():
        logging.getLogger("deepexhaustive.any").info("once")
    assert capsys.readouterr().err == "once\n"


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ("tag --model genes --model diseases", "--model"),
        ("convert a b --to=jsonl --to tsv", "--to"),
        ("train a --out m --dev b --dev c --seed 1 --seed 1", "--seed"),
    ],
)
def test_an_option_that_takes_one_value_refuses_a_second(cli, arguments, option):
    result = cli(*arguments.split())
    assert result.exit_code == 2
    assert result.stderr.endswith(f"Error: {option} takes one value, but was given 2 times\n")


def test_help_keeps_its_lines(cli):
    assert "\nCommands:\n" in cli().output


@pytest.mark.parametrize(
    "error",
    [
        OutOfMemoryError("Out of memory allocating 1,024 bytes"),
        RuntimeError("cudaErrorMemoryAllocation: out of memory"),
        RuntimeError("CUDA_ERROR_OUT_OF_MEMORY: out of memory"),
        RuntimeError("CUBLAS_STATUS_ALLOC_FAILED"),
    ],
)
def test_a_full_gpu_names_the_cure_in_commands_and_workers(error):
    message = shown(error)
    assert "--device cpu" in message and "--set batch_size=N" in message
    assert str(attempt(throw, error)) == message


def test_full_main_memory_is_not_blamed_on_the_gpu_and_a_bug_keeps_its_traceback():
    assert shown(MemoryError()) == "out of memory"
    with pytest.raises(KeyError), plain_messages():
        raise KeyError("bug")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("convert - b.jsonl <&-", "standard input is closed"),
        ("convert a.conll - >&-", "standard output is closed"),
        ("--help >&-", "standard output is closed"),
        pytest.param(
            "convert a.conll - >/dev/full",
            "standard output: No space left on device",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full"),
        ),
    ],
)
def test_an_unusable_stream_is_one_line(tmp_path, arguments, message):
    done = in_shell(arguments, tmp_path)
    assert (done.returncode, done.stderr) == (1, f"Error: {message}\n")


def test_closed_streams_do_not_stop_a_command_that_needs_none(tmp_path):
    assert in_shell("convert a.conll b.jsonl <&- >&- 2>&-", tmp_path).returncode == 0
    assert "protein" in (tmp_path / "b.jsonl").read_text()


def test_messages_stay_out_of_the_output_when_standard_error_is_closed(tmp_path):
    done = in_shell("convert missing.conll - 2>&-", tmp_path)
    assert (done.returncode, done.stdout) == (1, "")


def test_sigterm_leaves_no_draft(tmp_path):
    command = [sys.executable, "-m", "deepexhaustive", "convert", "-", tmp_path / "a.jsonl"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdin.write(b'{"text": "IL-2"}\n' * 10_000)
        run.stdin.flush()
        while run.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.01)
        run.terminate()
        assert (run.wait(30), run.stderr.read()) == (-signal.SIGTERM, b"")
    assert not any(tmp_path.iterdir())
