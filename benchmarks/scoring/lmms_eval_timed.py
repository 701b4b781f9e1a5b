"""lmms-eval's own command line, with a stopwatch around its model's work on each task. Runs in lmms-eval's environment.

python lmms_eval_timed.py SECONDS.json perf_counter|process_time [lmms-eval's arguments]
"""

import json
import sys
import time
from itertools import groupby
from pathlib import Path

from lmms_eval.__main__ import cli_evaluate
from lmms_eval.models.chat.lfm2_5_vl import LFM2_5_VL

generate_until = LFM2_5_VL.generate_until
log, clock = Path(sys.argv.pop(1)), getattr(time, sys.argv.pop(1))


def timed(model, requests):
    generate_until(model, requests[: model.batch_size])  # Both sides warm up first.
    replies, seconds = [], {}
    for task, alike in groupby(requests, lambda request: request.task_name):
        start = clock()
        replies += generate_until(model, list(alike))
        seconds[task] = clock() - start
    log.write_text(json.dumps(seconds))
    return replies


LFM2_5_VL.generate_until = timed
cli_evaluate()
