"""`intentd`, in which a step fails with a bug's error while the folder $FAULTS has its name."""

import os
from pathlib import Path

from intentd_server.cli.main import main
from intentd_server.jobs.trainer import Trainer
from intentd_server.serving.building import Builder


def make_faulty(owner, name):
    step = getattr(owner, name)

    def faulty(*arguments, **options):
        if Path(os.environ["FAULTS"], name).exists():
            raise ZeroDivisionError
        return step(*arguments, **options)

    setattr(owner, name, faulty)


if __name__ == "__main__":
    make_faulty(Builder, "load")
    make_faulty(Trainer, "_claim")
    make_faulty(Trainer, "_run_child")
    main()
