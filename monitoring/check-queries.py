#!/usr/bin/env python3
"""Runs every query of the dashboard and the alert rules against a real Prometheus that scrapes the sample.

Start the sample, put prometheus on the PATH, and run:  monitoring/check-queries.py [HOST:PORT]
It also plants a stuck order, expects PenstockStalled to fire, dead-letters the order and expects the alert to end.
"""
import json
import pathlib
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request

HERE = pathlib.Path(__file__).resolve().parent
SAMPLE = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:8080"
VARIABLES = {"$job": "sample", "$listener": ".*", "$__rate_interval": "15s"}


def call(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(urllib.request.Request(url, data, {"Content-Type": "application/json"}), timeout=40) as answer:
        return json.load(answer)


def wait_for(what, condition):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        try:
            if condition():
                print("ok   ", what)
                return
        except urllib.error.URLError as error:
            if isinstance(error, urllib.error.HTTPError) and error.code == 400:
                sys.exit(f"FAILED {what}: {error.read().decode()}")
        time.sleep(1)
    sys.exit(f"FAILED {what}")


def check(api):
    def series(query):
        for name, value in VARIABLES.items():
            query = query.replace(name, value)
        return call(f"{api}/query?" + urllib.parse.urlencode({"query": query}))["data"]["result"]

    def firing():
        return {alert["metric"]["alertname"] for alert in series('ALERTS{alertstate="firing"}')}

    def rules():
        return call(f"{api}/rules")["data"]["groups"][0]["rules"]

    dashboard = json.loads((HERE / "dashboard.json").read_text())
    for variable in dashboard["templating"]["list"]:
        if found := re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]):
            wait_for(f"variable {variable['name']}", lambda: any(found[2] in s["metric"] for s in series(found[1])))
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            wait_for(f"panel {panel['title']} {target['refId']}", lambda: series(target["expr"]))

    wait_for("every rule evaluates", lambda: all(rule["health"] == "ok" for rule in rules()))
    for rule in rules():
        # A rule over a misspelt name is valid and never fires, so each selector must find series.
        selectors = re.findall(r"penstock_\w+(?:\{[^}]*\})?", rule["query"])
        wait_for(f"rule {rule['name']}", lambda: selectors and all(series(selector) for selector in selectors))

    receipt = call(f"http://{SAMPLE}/orders", {"customer": "ada", "cents": 500, "currency": "XXX"})
    wait_for("PenstockStalled fires", lambda: "PenstockStalled" in firing())
    call(f"http://{SAMPLE}/actuator/penstock/payments/dead-letter", receipt)
    wait_for("PenstockStalled ends", lambda: "PenstockStalled" not in firing())
    wait_for("PenstockGivingUpRecords fires", lambda: "PenstockGivingUpRecords" in firing())


def main():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(HERE / "alerts.yml")],
        "scrape_configs": [
            {"job_name": "sample", "metrics_path": "/actuator/prometheus", "static_configs": [{"targets": [SAMPLE]}]}
        ],
    }
    with tempfile.TemporaryDirectory() as directory:
        pathlib.Path(directory, "prometheus.yml").write_text(json.dumps(config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
        with subprocess.Popen(["prometheus", "--log.level=warn", *flags], cwd=directory) as prometheus:
            try:
                check(f"http://{address}/api/v1")
            finally:
                prometheus.terminate()


if __name__ == "__main__":
    main()
