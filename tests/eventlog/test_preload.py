import subprocess
import sys

START = """
import os, time
from stepmine_eventlog.preload import Aside
def load(): time.sleep(float(os.environ.get("LOAD_S", 0)))
aside = Aside(load)
"""


def run(program, **environment):
    """Its output ends only when the second process has ended too."""
    command = [sys.executable, "-c", START + program]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)


def test_calls_and_their_errors_come_from_the_second_process_while_it_is_started():
    done = run("""
with aside.started():
    assert aside.call(os.getpid) != os.getpid()
    try: aside.call(int, "x")
    except ValueError: print("refused")
assert aside.call(os.getpid) == os.getpid()
""")
    assert (done.stdout, done.stderr) == ("refused\n", "")


def test_neither_an_early_end_nor_a_kill_leaves_it_loading():
    assert run("with aside.started(): pass", LOAD_S="600").returncode == 0
    assert run("with aside.started(): os.kill(os.getpid(), 9)", LOAD_S="600").returncode == -9
