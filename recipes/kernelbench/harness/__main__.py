"""Runs the judge or the worker of one trial, as the first argument says."""

import os
import sys

from ork_kernel.channel import Channel

# This comes before torch, so that a failure to import it closes the channel.
channel = Channel.from_ork(os.environ["ORK_SOCKET"])

if sys.argv[1] == "judge":
    from ork_kernel import judge

    judge.main(channel)
else:
    from ork_kernel import worker

    worker.main(channel)
sys.stdout.flush()
os._exit(0)  # tearing torch down is slow, and a solution's threads may never end
