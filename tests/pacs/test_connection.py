"""Searching, signing in, and what must never happen to a password or a patient's name on the way."""

import logging
import socket
import ssl
import threading
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from flare_core.ct.confinement import SHARED_VARIABLE
from flare_core.errors import InputError
from flare_core.exchange.pacs import connection
from flare_core.exchange.pacs.searching import Found, Query, search
from flare_core.exchange.pacs.settings import Pacs, choose_pacs
from flare_core.workflows.pacs.access import permitted_pacs
from flare_core.workflows.pacs.handover import hand_over, take_over
from tests.ct.dicom_files import HU, named_uid, save, slices
from tests.pacs.servers import as_json, web_server

HOME, OTHER = "https://127.0.0.1:1/home", "https://127.0.0.1:2/other"  # never connected to
PRIVATE = Query(name="Zebulon", patient_id="MRN-4711")


def study(uid):
    return {"0020000D": {"vr": "UI", "Value": [uid]}}


def test_a_search_filters_and_pages(orthanc, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "AT_ONCE", 2)
    for day in range(1, 8):
        named = {
            "PatientName": f"SYNTHETIC^Zoë {day}",
            "SpecificCharacterSet": "ISO_IR 100",
            "StudyDescription": "Chest & more",
        }
        save(slices(HU[:2], patient=f"P{day}", StudyDate=f"2020030{day}", **named), tmp_path / f"ct/{day}")
        save(slices(HU[:1], patient=f"P{day}", series="b", StudyDate=f"2020030{day}", **named), tmp_path / f"ct/b{day}")
        save(slices(HU[:1], patient=f"M{day}", Modality="MR"), tmp_path / f"ct/mr{day}")
    orthanc.load(tmp_path / "ct")

    def patients(**filters):
        return sorted(each.patient_id for each in search(orthanc.pacs, Query(**filters)).studies)

    pages = [search(orthanc.pacs, Query(), offset=offset, limit=3) for offset in (0, 3, 6)]
    assert [(len(page.studies), page.more) for page in pages] == [(3, True), (3, True), (1, False)]
    assert (
        sorted(each.patient_id for page in pages for each in page.studies)
        == patients()
        == [f"P{n}" for n in range(1, 8)]
    )
    assert patients(since=date(2020, 3, 6)) == ["P6", "P7"]
    assert patients(since=date(2020, 3, 2), until=date(2020, 3, 3), description="chest & m") == ["P2", "P3"]
    assert patients(name="synthetic, Zoë 4") == patients(accession="P4-a") == ["P4"]
    assert patients(patient_id="P") == patients(description="chest + more") == patients(name="Zoé 4 synthetic") == []
    assert search(orthanc.pacs, Query(patient_id="P1")).studies == (
        Found(
            patient_id="P1",
            name="SYNTHETIC, Zoë 1",
            date="2020-03-01",
            accession="P1-a",
            description="Chest & more",
            images=3,
            study_uid=named_uid("P1", "a"),
        ),
    )
    with pytest.raises(InputError, match="refused the sign-in"):
        search(replace(orthanc.pacs, password="wrong"), Query())
    with pytest.raises(InputError, match="Check its address"):
        search(replace(orthanc.pacs, url=orthanc.pacs.url + "s"), Query())


def test_a_server_that_cuts_answers_short_or_ignores_the_offset_is_paged_to_its_end():
    def two_at_most(request):
        offset = int(parse_qs(urlsplit(request.path).query)["offset"][0])
        return as_json([study(f"1.{number}") for number in range(7)][offset : offset + 2])

    with web_server(two_at_most) as server:
        page = search(Pacs(url=server.url), Query(), offset=1, limit=5)
    assert ([each.study_uid for each in page.studies], page.more) == (["1.1", "1.2", "1.3", "1.4", "1.5"], True)
    with web_server(lambda request: as_json([study("1.1")])) as server:
        assert len(search(Pacs(url=server.url), Query()).studies) == 1


def test_a_token_goes_as_a_bearer_and_a_busy_server_is_asked_again():
    answers = iter([(503, {"Retry-After": "999"}, b""), as_json([])])
    with web_server(lambda request: next(answers)) as server:
        assert search(Pacs(url=server.url, token="t0ken"), Query()).studies == ()
    assert [request.headers["Authorization"] for request in server.seen] == ["Bearer t0ken"] * 2
    assert server.seen[0].headers["Host"] == urlsplit(server.url).netloc


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {"Content-Type": "text/html"}, b"<p>Zebulon"), "not DICOMweb"),
        (as_json({"Zebulon": 1}), "not DICOMweb"),
        (as_json([None, 3]), "not DICOMweb"),
        ((500, {"Warning": "299 no Zebulon"}, b"Zebulon"), "HTTP 500"),
        ((200, {"Warning": "299 no Zebulon", "Bad header": "x"}, b"["), "not DICOMweb"),
    ],
)
def test_a_faulty_answer_is_worded_and_logged_without_the_patient(answer, message, caplog):
    caplog.set_level(logging.DEBUG)
    with web_server(lambda request: answer) as server, pytest.raises(InputError, match=message) as refusal:
        search(Pacs(url=server.url, user="me", password="s3cret"), PRIVATE)
    assert "Zebulon" in server.seen[0].path
    assert not any(word in f"{caplog.text} {refusal.value}" for word in ("Zebulon", "4711", "s3cret"))


def test_a_silent_or_absent_server_is_given_up():
    release = threading.Event()
    with web_server(lambda request: (release.wait(), as_json([]))[1]) as server:
        with pytest.raises(InputError, match="did not answer in time"):
            search(Pacs(url=server.url, timeout_s=0.1), PRIVATE)
        release.set()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot be reached"):
            search(Pacs(url=f"http://127.0.0.1:{deaf.getsockname()[1]}"), PRIVATE)


@pytest.mark.parametrize("status", [302, 307])
def test_neither_a_redirect_nor_a_proxy_is_followed(status, monkeypatch, tmp_path):
    with web_server(lambda request: as_json([])) as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        (tmp_path / "netrc").write_text("default login me password other")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        moved = status, {"Location": elsewhere.url}, b""
        with web_server(lambda request: moved) as server, pytest.raises(InputError, match="redirects"):
            search(Pacs(url=server.url), PRIVATE)
    assert elsewhere.seen == []
    assert [request.headers["Authorization"] for request in server.seen] == [None]


def test_a_certificate_is_trusted_only_by_the_ca_file_and_for_its_own_name(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Synthetic PACS")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    (ca_file := tmp_path / "ca.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(ca_file, tmp_path / "key.pem")

    with web_server(lambda request: as_json([]), tls) as server:
        trusting = Pacs(url=server.url, ca_file=str(ca_file))
        for pacs in (Pacs(url=server.url), replace(trusting, url=server.url.replace("127.0.0.1", "localhost"))):
            with pytest.raises(InputError, match="No trusted connection"):
                search(pacs, PRIVATE)
        assert server.seen == []
        assert search(trusting, PRIVATE).studies == ()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "https://me:s3cret@pacs.invalid"}, "give them separately"),
        ({"url": "https://pacs.invalid/?token=s3cret"}, "such as"),
        ({"url": "pacs.invalid"}, "such as"),
        ({"url": "http://pacs.invalid"}, "unencrypted"),
        ({"url": HOME, "token": "s3cret\nHost: x"}, "unusual character"),
        ({"url": HOME, "token": "s3cret", "user": "me"}, "not both"),
        ({"url": HOME, "ca_file": "absent.pem"}, "no certificate file"),
        ({"url": HOME, "timeout_s": 0}, "time-out"),
    ],
)
def test_unsafe_settings_are_refused_before_any_connection(settings, message):
    with pytest.raises(InputError, match=message) as refusal:
        Pacs(**settings)
    assert "s3cret" not in str(refusal.value)


def test_the_configured_sign_in_goes_only_to_the_configured_pacs(monkeypatch):
    for name, text in {"URL": f"{HOME}/", "USER": "service", "PASSWORD": "s3cret"}.items():
        monkeypatch.setenv(f"FLARE_PACS_{name}", text)
    assert choose_pacs() == choose_pacs(HOME) == Pacs(url=HOME, user="service", password="s3cret")
    assert choose_pacs(OTHER) == Pacs(url=OTHER)
    assert choose_pacs(user="me") == Pacs(url=HOME, user="me")
    assert choose_pacs(token="mine") == Pacs(url=HOME, token="mine")
    assert "s3cret" not in repr(choose_pacs())


def test_a_shared_server_reaches_only_its_administrators_pacs(monkeypatch):
    assert permitted_pacs(OTHER).url == OTHER
    monkeypatch.setenv(SHARED_VARIABLE, "1")
    with pytest.raises(InputError, match="No PACS is set up"):
        permitted_pacs(OTHER)
    monkeypatch.setenv("FLARE_PACS_URL", HOME)
    assert permitted_pacs(OTHER, token="mine", ca_file=__file__, allow_http=True) == Pacs(url=HOME, token="mine")


def test_a_handover_answers_once():
    pacs, before = Pacs(url=HOME, user="me", password="s3crét"), set(threading.enumerate())
    address = hand_over(pacs)
    (answering,) = set(threading.enumerate()) - before
    assert take_over(address) == pacs
    answering.join()
    with pytest.raises(InputError, match="keeps no PACS password"):
        take_over(address)
