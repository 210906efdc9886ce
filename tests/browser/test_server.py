import signal
import socket

import pytest
from playwright.sync_api import expect

from flare_core.errors import InputError
from flare_core.workflows.serving import serve_app


@pytest.mark.parametrize(("path", "usual"), [("/", 200), ("/media/none.csv", 404)])
def test_only_a_local_host_name_is_served(server, path, usual):
    assert server.status(path, {"Host": f"localhost:{server.port}"}) == usual
    assert server.status(path, {"Host": f"rebound.invalid:{server.port}"}) == 403


def test_a_page_on_another_port_or_host_cannot_connect(server):
    assert server.connects({"Origin": server.url})
    assert not server.connects({"Origin": "http://127.0.0.1:1"})
    assert not server.connects({"Host": "rebound.invalid", "Origin": "http://rebound.invalid"})
    assert server.status("/", {"Origin": "http://127.0.0.1:1"}) == 403


@pytest.mark.parametrize("header", ["X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Forwarded", "Via"])
def test_without_sign_in_a_proxy_is_refused(server, header):
    assert "token" not in server.log.read_text()
    assert server.status("/", {header: "127.0.0.1"}) == 403
    assert not server.connects({header: "127.0.0.1"})


def test_a_cold_deep_link_gets_the_shell_whatever_the_folders_config(start_server, new_tab, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text('[server]\nbaseUrlPath = "elsewhere"\nallowedHosts = ["*"]\n')
    server = start_server()
    tab = new_tab(server)
    tab.open("label")
    expect(tab.sidebar).to_contain_text("Not a medical device")
    expect(tab.main).to_contain_text("no cases yet")
    assert server.status("/", {"Host": "rebound.invalid"}) == 403

    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(30) == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))


def test_a_port_in_use_is_explained(server):
    with pytest.raises(InputError, match="port"):
        serve_app(server.port, open_browser=False)
