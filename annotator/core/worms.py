"""Names in the World Register of Marine Species, through its REST service."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from typing import Annotated, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import msgspec

from annotator.core.errors import InputError
from annotator.core.progress import Progress

NAMES_PER_REQUEST = 50  # the most names that AphiaRecordsByMatchNames takes
MAX_CANDIDATES = 5
MAX_FAILURES_IN_A_ROW = 2
MAX_REPLY_BYTES = 8 * 1024**2
TIMEOUT_SECONDS = 120  # a batch of inexact names is slow
T = TypeVar("T")


class AphiaRecord(msgspec.Struct):
    """The part of an AphiaRecord that we use. A deleted or quarantined record has no name."""

    aphia_id: int = msgspec.field(name="AphiaID")
    valid_id: int | None = msgspec.field(name="valid_AphiaID", default=None)
    name: Annotated[str, msgspec.Meta(max_length=1000)] | None = msgspec.field(
        name="scientificname", default=None
    )
    authority: str | None = None
    status: str | None = None
    rank: str | None = None
    genus: str | None = None
    family: str | None = None


@dataclass(frozen=True)
class WormsMatch:
    found: AphiaRecord
    accepted: AphiaRecord  # the same record, unless another name has replaced that one


@dataclass(frozen=True)
class WormsAnswers:
    matches: dict[str, list[WormsMatch]]  # by name. A name whose request failed has no entry.
    fault: str = ""  # why a request failed


def match_worms_names(base_url: str, names: Sequence[str], progress: Progress) -> WormsAnswers:
    """The records that WoRMS offers for each name, including near spellings.

    A failed request loses only the rest of its own batch.
    """
    matches: dict[str, list[WormsMatch]] = {}
    fault, failures = "", 0
    for start in range(0, len(names), NAMES_PER_REQUEST):
        progress(start / len(names), f"{start} of {len(names)} names")
        try:
            batch = _match_batch(base_url, names[start : start + NAMES_PER_REQUEST])
            for done, (name, found) in enumerate(batch, start + 1):
                matches[name] = found
                progress(done / len(names), f"{done} of {len(names)} names")
            failures = 0
        except InputError as error:
            fault, failures = str(error), failures + 1
            if failures == MAX_FAILURES_IN_A_ROW:
                break
    return WormsAnswers(matches, fault)


def _match_batch(base_url: str, batch: Sequence[str]) -> Iterator[tuple[str, list[WormsMatch]]]:
    query = urlencode([*(("scientificnames[]", name) for name in batch), ("marine_only", "false")])
    groups = _fetch_json(f"{base_url}/AphiaRecordsByMatchNames?{query}", list[list[AphiaRecord] | None])
    if groups and len(groups) != len(batch):
        raise InputError(f"WoRMS answered for {len(groups)} names of {len(batch)}. Try again later.")
    for name, group in zip(batch, groups or [None] * len(batch), strict=True):
        named = [record for record in group or [] if record.name][:MAX_CANDIDATES]
        yield name, [WormsMatch(record, _fetch_accepted_record(base_url, record)) for record in named]


def _fetch_accepted_record(base_url: str, record: AphiaRecord) -> AphiaRecord:
    """The record of the accepted name. It is fetched, as a synonym's has its own genus and family."""
    if record.valid_id in (None, 0, record.aphia_id):
        return record
    valid = _fetch_json(f"{base_url}/AphiaRecordByAphiaID/{record.valid_id}", AphiaRecord)
    return valid if valid and valid.name else record


def _fetch_json(url: str, shape: type[T]) -> T | None:
    """The decoded reply, or None for status 204, by which the service says that it found nothing."""
    request = Request(url, headers={"Accept": "application/json", "User-Agent": "Shoalmark"})
    try:
        with urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
            if reply.status == 204:
                return None
            return msgspec.json.decode(reply.read(MAX_REPLY_BYTES), type=shape)
    except HTTPError as error:
        raise InputError(f"WoRMS answered with error {error.code}. Try again later.") from error
    except (OSError, HTTPException) as error:
        raise InputError("WoRMS could not be reached. Try again when this server is online.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError("The answer did not come from WoRMS. Does this network need a sign-in?") from error
