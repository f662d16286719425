"""Fetching a file over https."""

from typing import IO

import httpx

from biosec_review.errors import ReviewError
from biosec_review.study.intake.publish import Progress

from .. import limits

MAX_REDIRECTS = 10


def client() -> httpx.Client:
    try:
        return httpx.Client(timeout=30, headers={"Accept-Encoding": "identity"})
    except (ImportError, ValueError, httpx.InvalidURL) as error:  # their words may quote the proxy's password
        raise ReviewError(
            "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Name an http:// proxy, or unset it."
        ) from error


def download(address: str, file: IO[bytes], progress: Progress) -> str:
    """Write the body to `file`. Gives a name for messages, without the password or query, which may be secret."""
    try:
        url = httpx.URL(address)
        name = str(url.copy_with(userinfo=b"", query=None, fragment=None))
    except (httpx.InvalidURL, ValueError) as error:
        raise ReviewError("the URL to import is not a valid one.") from error
    if url.scheme != "https":
        raise ReviewError(f"{name}: only https:// addresses are fetched. Download the file and import the copy.")
    try:
        with client() as session:
            for _ in range(MAX_REDIRECTS + 1):
                with session.stream("GET", url) as response:
                    if response.next_request is None:
                        _save(response, name, file, progress)
                        return name
                    url = response.next_request.url
                if url.scheme != "https":
                    raise ReviewError(f"{name} redirects to an address that is not https://, so it was not fetched.")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise ReviewError(f"{name} could not be fetched: {error or type(error).__name__}.") from error
    raise ReviewError(f"{name} redirects more than {MAX_REDIRECTS} times.")


def _save(response: httpx.Response, name: str, file: IO[bytes], progress: Progress) -> None:
    if response.status_code != httpx.codes.OK:
        raise ReviewError(f"{name}: the server answered {response.status_code} {response.reason_phrase}.")
    if "html" in response.headers.get("content-type", ""):
        raise ReviewError(f"{name} is a web page. Use the address of the raw file.")
    length = response.headers.get("content-length", "")
    total, done = int(length) if length.isdecimal() else 0, 0
    # Raw bytes: a body that is gzipped all the same is then unpacked under the limits of any other gzip file.
    for block in response.iter_raw():
        done += file.write(block)
        if max(done, total) > limits.MAX_DOWNLOAD:
            raise ReviewError(f"{name} is over {limits.MAX_DOWNLOAD:,} bytes. Download it and import the copy.")
        progress(f"fetching {name}", done, total)
