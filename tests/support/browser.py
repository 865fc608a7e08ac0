"""Runs the script of a page or an SVG in headless Chromium."""
import html
import json
import os
import re

from .programs import run

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--window-size=1300,900",
         *(["--no-sandbox"] if os.geteuid() == 0 else [])]


def result_of(page, *flags):
    """Opens a page, and gives the JSON value that its script leaves in an attribute named data-result."""
    dom = run("chromium", *FLAGS, f"--user-data-dir={page.with_name('browser')}", *flags, "--dump-dom", page.as_uri())
    return json.loads(html.unescape(re.search(r'data-result="([^"]*)"', dom)[1]))


def evaluate(svg, body, folder):
    """Runs `body`, the body of a JavaScript function, in the SVG, and gives what it returns."""
    script = f'document.documentElement.setAttribute("data-result", JSON.stringify((() => {{{body}}})()));'
    page = folder / "page.svg"
    page.write_text(svg.removesuffix("</svg>\n") + f"<script>{html.escape(script)}</script></svg>", encoding="utf-8")
    return result_of(page)
