"""Fills the time studies' pages. The app puts the same content into a page of its own."""

import base64
import hashlib

from markupsafe import Markup

from stepmine.report.scripts import linked
from stepmine.report.templating import render


def on_disk(title: str, content: Markup, notice: str) -> str:
    script = linked("study/main.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render("timestudy.html", title=title, content=content, notice=notice, script=script, digest=digest)
