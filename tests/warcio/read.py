"""Prints the records of some WARC files as JSON, as warcio reads them."""

import json
import sys

from warcio.archiveiterator import ArchiveIterator


def describe(record):
    content = record.content_stream().read()
    record.raw_stream.read()
    return {
        "version": record.rec_headers.protocol,
        "type": record.rec_type,
        "url": record.rec_headers.get_header("WARC-Target-URI"),
        "status": record.http_headers and record.http_headers.get_statuscode(),
        "content": content.decode("latin-1"),
        # None if warcio checked no digest, as it does not for a revisit.
        "verified": record.digest_checker.passed,
    }


records = []
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        records += map(describe, ArchiveIterator(file, check_digests=True))
json.dump(records, sys.stdout)
