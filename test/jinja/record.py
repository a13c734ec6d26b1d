"""Renders a JSON list of templates from stdin with Jinja2, set up as dbt does. A failure gives null."""

import json
import sys

from jinja2.sandbox import SandboxedEnvironment

environment = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], optimized=False)

for source in json.load(sys.stdin):
    try:
        output = environment.from_string(source).render()
    except Exception:
        output = None
    print(json.dumps(output, ensure_ascii=False))
