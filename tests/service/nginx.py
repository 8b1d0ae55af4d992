"""Debian's nginx as a TLS proxy on loopback, with a throwaway certificate."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.service.clients import eventually
from tests.services import absent

# With no proxy_set_header, nginx rewrites Host to the service's own address.
_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location {location} {{ proxy_pass {upstream}; }}
    }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running_nginx(folder, port, location, upstream):
    """Gives the certificate's path."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None or shutil.which("openssl") is None:
        absent("nginx or openssl is not installed (Debian: nginx-light, openssl).")
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(
        _CONFIGURATION.format(port=port, location=location, upstream=upstream)
    )
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(lambda: (folder / "nginx.pid").exists() or nginx.poll() is not None)
            assert nginx.poll() is None
            yield folder / "certificate.pem"
        finally:
            nginx.terminate()
