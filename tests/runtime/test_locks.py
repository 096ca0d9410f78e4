import errno
import fcntl
import os
import re
import socket
from pathlib import Path

import pytest

from deepexhaustive.errors import Error
from deepexhaustive.runtime.locks import sole_writer

NO_LOCKS = [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP]
pytestmark = pytest.mark.filterwarnings("error")


def fail_to_lock(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.parametrize("number", [None, *NO_LOCKS])
def test_a_second_writer_is_refused_until_the_first_has_left(tmp_path, monkeypatch, number):
    if number:
        fail_to_lock(monkeypatch, number)
    folder = tmp_path / "new" / "folder"
    for _ in range(2):
        refusal = pytest.raises(Error, match="folder: another process is tagging here")
        with sole_writer(folder, "training"), refusal, sole_writer(folder, "tagging"):
            pass


@pytest.mark.parametrize("number", NO_LOCKS)
def test_the_cure_for_a_lock_left_on_another_machine_works(tmp_path, monkeypatch, number):
    fail_to_lock(monkeypatch, number)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "another-node")
        with sole_writer(tmp_path, "training"):
            left = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path, content in left.items():
        path.write_bytes(content)
    with pytest.raises(Error) as refusal, sole_writer(tmp_path, "training"):
        pass
    Path(re.search("delete (.*)", str(refusal.value))[1]).unlink()
    with sole_writer(tmp_path, "training"):
        pass
