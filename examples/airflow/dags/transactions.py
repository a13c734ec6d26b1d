"""Each day: load that day's file through the gate, build the models on it, and write the report."""

import os
import subprocess
from datetime import timedelta
from pathlib import Path

from airflow.exceptions import AirflowFailException
from airflow.sdk import Variable, dag, task

PROJECT = Path(__file__).resolve().parent.parent / "project"


def crivo(*args: str) -> None:
    # The webhook's address is a secret: it stays off the command line, and Airflow masks a variable so named.
    alert = Variable.get("crivo_alert_secret", default="")
    env = {**os.environ, "CRIVO_DEST": "warehouse.duckdb", "CRIVO_ALERT": alert}
    done = subprocess.run(["crivo", *args], cwd=PROJECT, env=env)
    if done.returncode == 1:
        raise AirflowFailException("The data failed. Trying again would give the same result.")
    done.check_returncode()


@dag(
    schedule="@daily",
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=5)},
)
def transactions():
    @task
    def load(ds=None):
        # Under the day's name, a corrected file replaces that day's batch.
        crivo("load", "transactions.yml", f"inbox/{ds}.csv", "--batch", ds)

    @task
    def build():
        crivo("build", "--atomic")

    @task
    def report():
        crivo("report", "--out", "report.html")

    # As a teardown, the report is written after a failure too, and does not turn the run green.
    load() >> build() >> report().as_teardown()


transactions()
