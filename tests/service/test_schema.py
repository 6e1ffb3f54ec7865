"""Schemathesis against a real server. Set FUZZ_EXAMPLES for a longer run, which also renders reports."""

import os
import subprocess
import sys

import pytest

EXAMPLES = os.environ.get("FUZZ_EXAMPLES")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def configuration(ids, reader, admin):
    """Reads go to real resources. Whatever can change something goes to an empty tenant."""
    lines = [f'headers = {{ Authorization = "Bearer {admin.key}" }}']
    for collection, (name, *_) in ids.items():
        if collection not in ("keys", "tenants"):
            reports = "" if EXAMPLES else "(?!.*/report)"
            lines += [
                "[[operations]]",
                f"include-name-regex = '^{reports}(GET /v1/{collection}/|POST /v1/{collection}/.*/(predict|impute))'",
                f'headers = {{ Authorization = "Bearer {reader.key}" }}',
                f'parameters = {{ "path.id" = "{name}", "path.name" = "{name}" }}',
            ]
    # Left to itself, Schemathesis would learn the id of its own key and revoke it.
    for operation, parameter in (("send_batch", '"path.name" = "d"'), ("revoke_key", '"path.id" = "none"')):
        lines += ["[[operations]]", f'include-operation-id = "{operation}"', f"parameters = {{ {parameter} }}"]
    return "\n".join(lines)


@pytest.mark.only_on("production")
def test_no_request_gets_a_5xx_or_a_reply_outside_the_schema(server, survey, ids, api, tmp_path):
    api.new_dataset("d")
    with survey.api.new_key("read-persons") as reader:
        (tmp_path / "schemathesis.toml").write_text(configuration(ids, reader, api))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--checks", CHECKS]
    phases = "examples,coverage,fuzzing" if EXAMPLES else "examples,fuzzing"
    command += ["--phases", phases, "--max-examples", EXAMPLES or "5", "--seed", "1", "--generation-database", "none"]
    command += ["--suppress-health-check", "all", "--request-timeout", "200", "--no-shrink"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"NO_PROXY": "*"})
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert "crashed" not in server.process.log.read_text()
