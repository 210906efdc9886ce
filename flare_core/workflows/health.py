"""The container's health check. It asks this computer directly, where urllib would go through a configured proxy."""

import os
import sys
from http import HTTPStatus
from http.client import HTTPConnection

HEALTH = "/_stcore/health"

if __name__ == "__main__":
    connection = HTTPConnection("127.0.0.1", int(os.environ.get("STREAMLIT_SERVER_PORT", "8501")), timeout=20)
    connection.request("GET", HEALTH)
    sys.exit(connection.getresponse().status != HTTPStatus.OK)
