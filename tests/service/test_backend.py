import subprocess
import sys

from support import PIN

COUNT_KERNELS = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from warpword import Grammar, Stream
from warpword.model.decoding.explanation import explain
from warpword.model.options import Layout, Options
from warpword.service.backend import load_recognizer
from warpword.service.settings import Settings

def count():
    kernels = (one for one in gc.get_objects() if isinstance(one, Dispatcher))
    print(sum(len(k.signatures) for k in kernels if k.__module__.startswith("warpword")))

recognizer, clip = load_recognizer(Settings()), sys.argv[1]
count()
for options in (
    {}, {"grammar": "digit"}, {"grammar": "card"}, {"grammar": "date"}, {"values": ["4072", "1"]},
    {"choices": ["sales"]}, {"pattern": "4.*"}, {"keypad": True, "spot": True},
    {"grammar": Grammar(pairs={"40": 1})},
):
    recognizer.recognize(clip, **options)
explain(recognizer, samples := recognizer.samples(clip, Layout()), Options())
(stream := Stream(recognizer, length=4)).feed(samples)
stream.finish()
count()
"""


def test_no_request_waits_for_a_kernel_to_compile():
    run = subprocess.run([sys.executable, "-c", COUNT_KERNELS, PIN], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    ready, used = map(int, run.stdout.split())
    assert 0 < ready == used
