"""Requests generated from the service's own OpenAPI schema, sent in-process."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from evenhand.service.app import create_app

CHECKS = [not_a_server_error, response_schema_conformance, status_code_conformance]
# A first request may have kernels to compile.
SENDING = {"base_url": "http://localhost", "checks": CHECKS, "timeout": 120}
# Generated ids name nobody, so those requests stop early. With real ones they reach the engine.
REAL = {"members": ["ana", "bo"], "member": "ana", "item": "x", "choice": 1}
REAL |= {"user": "ana", "group": "flat"}


def fuzz(operation, mode):
    @settings(max_examples=settings().max_examples // 3, suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode))
    def send(case):
        case.call_and_validate(**SENDING)
        parts = [p for p in (case.body, case.path_parameters) if isinstance(p, dict)]
        if operation.method != "delete" and any(part.keys() & REAL for part in parts):
            for part in parts:
                part.update({name: REAL[name] for name in part.keys() & REAL})
            case.call_and_validate(**SENDING)

    send()


@pytest.mark.slow
@pytest.mark.parametrize("mode", list(GenerationMode))
def test_no_request_gets_a_server_error(home, mode):
    home.choose(["ana", "bo"], "x")
    app = create_app(home)
    schema = schemathesis.openapi.from_dict(app.openapi())
    schema.app = app
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 30
    for operation in operations:
        takes_input = len(operation.body) > 0 or len(operation.query) > 0
        if takes_input or mode is GenerationMode.POSITIVE:
            fuzz(operation, mode)
