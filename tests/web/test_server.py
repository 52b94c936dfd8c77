"""Privacy, limits and stopping, on a real server."""

import json
import mimetypes
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import preclin
from preclin.web.app import application
from tests.web.visitor import numbers, running

ENDLESS = {"replicates": "10000000"}


def test_a_busy_port_gets_a_message(command):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        status, _, errors = command("serve", "--port", port)
    assert status == 2 and f"Port {port} is in use" in errors


@pytest.mark.parametrize(
    "host", ["lab.example", "127.0.0.1.example:{}", "127.0.0.1:1", "localhost"]
)
def test_other_hosts_are_refused(visitor, host):
    port = visitor.base_url.port
    assert visitor.get("/", headers={"Host": host.format(port)}).status_code == 400
    assert visitor.get("/", headers={"Host": f"localhost:{port}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://lab.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": "https://lab.example/"},
    ],
)
def test_forms_from_other_sites_are_refused(visitor, headers):
    assert (
        visitor.post("/analyse/growth", data={"example": "yes"}, headers=headers).status_code == 403
    )


def test_the_script_has_its_type_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    application(8642)
    assert mimetypes.guess_type("page.js")[0] == "text/javascript"


def test_a_result_is_found_only_by_its_whole_address(visitor, study):
    address = str(visitor.submit(visitor.upload(study)).url)
    assert len(address.rpartition("/")[2]) >= 32
    assert address.rpartition("/")[2] not in visitor.get("/").text
    assert "no longer held" in visitor.get(address[:-1]).text
    for wrong in ("files/..%2F..%2Fpyproject.toml", "files/", "data/1"):
        assert visitor.get(f"{address}/{wrong}").status_code == 404
    assert visitor.get(address).headers["cache-control"] == "no-store"


def test_a_file_option_is_an_upload_and_never_a_path(visitor, study, tmp_path):
    animal = study.decode().splitlines()[1].split(",")[1]
    fates = tmp_path / "fates.csv"
    fates.write_text(f"animal,day,fate\n{animal},28,found_dead\n")
    check = visitor.upload(b"\n".join(line.rpartition(b",")[0] for line in study.splitlines()))
    typed = visitor.result(visitor.submit(check, fates=str(fates)))
    assert "fates" not in typed["provenance"]["options"]
    report = visitor.submit(check, files={"fates": ("../fates.csv", fates.read_bytes())})
    assert visitor.result(report)["provenance"]["options"]["fates"] == "fates.csv"
    assert "Found dead" in report.text
    assert "--fates fates.csv" in visitor.submit(report).text
    assert "--fates fates.csv" not in visitor.submit(report, remove="fates").text


def test_the_same_file_goes_on_to_the_analysis_that_a_message_names(visitor, simulated):
    check = visitor.upload(simulated("trial", models=4, arms=2))
    assert '<a href="#analysis">“Mouse clinical trial”</a>' in check.text
    check = visitor.submit(check, analysis="trial", errors="cr2")
    assert check.status_code == 200 and 'name="change_point"' in check.text


def test_eight_uploads_at_once_each_get_their_own_result(visitor, simulated, tmp_path):
    files = [simulated(arms=2, animals=4, visits=4, seed=seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as pool:
        pages = list(pool.map(lambda file: visitor.submit(visitor.upload(file)), files))
    for file, page in zip(files, pages, strict=True):
        (tmp_path / "study.csv").write_bytes(file)
        expected = json.loads(preclin.growth(tmp_path / "study.csv").to_json())
        assert numbers(visitor.result(page)) == numbers(expected)


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_stopping_leaves_no_upload_and_no_process(tmp_path, study, stop, capfd):
    folder = tmp_path / "server"
    folder.mkdir()
    with running(folder) as (process, visitor):
        server = psutil.Process(process.pid)
        assert {link.laddr.ip for link in server.net_connections()} == {"127.0.0.1"}
        plan = visitor.post("/plan/growth", data=ENDLESS, files={"pilot": ("../out.csv", study)})
        while (progress := visitor.get(f"{plan.url}/progress").json())["share"] is None:
            assert not progress["finished"]
        children = server.children(recursive=True)
        # A terminal sends Ctrl-C to every process of the group.
        (os.killpg if stop == "SIGINT" else os.kill)(process.pid, signal.Signals[stop])
        process.wait(30)
    assert children and all(map(ended, children))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    assert capfd.readouterr().err in ("", "preclin: stopped.\n")


def ended(process):
    """Whether it ends soon. An orphan stays a zombie where nothing adopts it."""
    for _ in range(300):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            process.wait(0.1)
        except psutil.NoSuchProcess:
            return True
        except psutil.TimeoutExpired:
            continue
    return False


def test_markers_are_uploaded_and_their_table_comes_back(visitor, simulated):
    trial = simulated("trial", models=8, mice=1, subgroups=1, length=21)
    genes = "model,BRAF\n" + "".join(f"PDX0{model},{model % 2}\n" for model in range(1, 9))
    check = visitor.upload(trial, analysis="trial")
    report = visitor.submit(check, files={"markers": ("genes.csv", genes.encode())})
    rows = [
        row for row in visitor.result(report)["estimates"] if row["quantity"] == "marker_effect"
    ]
    assert [row["subset"] for row in rows] == ["BRAF", "BRAF"]
    assert "/files/markers.csv" in report.text
    assert visitor.get(f"{report.url}/files/markers.csv").text.count("BRAF") == 2
