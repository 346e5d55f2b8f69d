#!/usr/bin/env python3
"""Keeps a full-text index (SQLite FTS5) in step with a crawl, deletions included.

search_index.py INDEX          brings the index up to date; run it beside houseguest.toml
search_index.py INDEX WORD...  prints the URLs of the pages that hold all the words
"""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Any

SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS pages USING fts5 (url UNINDEXED, title, text);
CREATE TABLE IF NOT EXISTS progress (cursor INTEGER NOT NULL);
"""


def export(*arguments: str) -> Iterator[dict[str, Any]]:
    command = ["houseguest", "export", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        yield from map(json.loads, process.stdout or ())
    if process.returncode != 0:
        sys.exit("The index is as it was. To start afresh, delete it.")


def put(index: sqlite3.Connection, page_id: str, page: dict[str, Any] | None) -> None:
    rowid = int.from_bytes(bytes.fromhex(page_id), "big", signed=True)
    index.execute("DELETE FROM pages WHERE rowid = ?", (rowid,))
    if page and page["text"] is not None:
        index.execute(
            "INSERT INTO pages (rowid, url, title, text) VALUES (?, ?, ?, ?)",
            (rowid, page["url"], page["title"], page["text"]),
        )


def update(index: sqlite3.Connection) -> None:
    saved = index.execute("SELECT cursor FROM progress").fetchone()
    if saved:
        (cursor,) = saved
    else:
        # The cursor is taken first, so what changes meanwhile is replayed below.
        [latest] = export("cursor")
        cursor = latest["cursor"]
        for page in export("pages"):
            put(index, page["id"], page)
    for change in export("changes", "--after", str(cursor)):
        if change["subject"] == "page":
            put(index, change["id"], change["page"])
        cursor = change["cursor"]
    index.execute("DELETE FROM progress")
    index.execute("INSERT INTO progress VALUES (?)", (cursor,))


def search(index: sqlite3.Connection, words: list[str]) -> list[str]:
    phrases = " ".join('"' + word.replace('"', '""') + '"' for word in words)
    query = "SELECT url FROM pages WHERE pages MATCH ? ORDER BY rank"
    return [url for (url,) in index.execute(query, (phrases,))]


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    path, *words = sys.argv[1:]
    # One transaction: the pages and the cursor are saved together, or not at all.
    with closing(sqlite3.connect(path)) as index, index:
        index.executescript(SCHEMA)
        if words:
            for url in search(index, words):
                print(url)
        else:
            update(index)


if __name__ == "__main__":
    main()
