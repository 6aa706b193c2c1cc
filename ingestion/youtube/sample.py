"""Two weeks of an invented channel, in the form in which the API's replies are saved."""

import json
import random
import string
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from ingestion.youtube import snapshots

CHANNEL_ID = "UCsample0channel0000000A"
VIDEOS = 240
DAYS = 14
DAYS_BETWEEN_UPLOADS = 3

_DEEDS = ["Casting", "Polishing", "Engraving", "Testing", "Restoring", "Soldering", "Forging"]
_METALS = ["a silver", "a gold", "a copper", "a bronze", "a pewter", "a platinum"]
_THINGS = ["ring", "spoon", "bell", "locket", "teapot", "buckle", "coin", "candlestick"]
_ENDINGS = ["", "", " by hand", ": what went wrong", " for beginners", " 🔥", ", start to finish"]


@dataclass(frozen=True)
class _Video:
    id: str
    title: str
    published_at: datetime
    seconds: int
    reach: float  # the views that its first weeks bring
    like_rate: float | None  # None where likes are hidden
    comment_rate: float | None  # None where comments are off


def write(folder: Path, videos: int = VIDEOS, days: int = DAYS) -> None:
    last_day = snapshots.today()
    chance = random.Random(4)
    catalogue = [_invent(chance, last_day, position) for position in range(videos)]
    taken_down = catalogue[videos // 2]
    for age in range(days):
        day = last_day - timedelta(days=age)
        resources = [
            _resource(video, day)
            for video in catalogue
            if video.published_at.date() <= day and (video is not taken_down or age > 3)
        ]
        snapshots.write_snapshot(
            snapshots.snapshot_path(folder, day, CHANNEL_ID),
            json.dumps(_channel_reply(resources)).encode(),
            uploads=[],
            videos=[json.dumps(resource).encode() for resource in resources],
        )


def _invent(chance: random.Random, last_day: date, position: int) -> _Video:
    is_short = chance.random() < 0.35
    day = last_day - timedelta(days=position * DAYS_BETWEEN_UPLOADS + chance.randrange(3))
    return _Video(
        id="".join(chance.choices(string.ascii_letters + string.digits + "-_", k=11)),
        title=" ".join(map(chance.choice, (_DEEDS, _METALS, _THINGS))) + chance.choice(_ENDINGS),
        published_at=datetime.combine(day, time(0, chance.randrange(60)), UTC),
        seconds=chance.randint(15, 59) if is_short else chance.randint(240, 2400),
        reach=chance.lognormvariate(11.2 if is_short else 10.5, 0.9),
        like_rate=None if position % 41 == 7 else chance.uniform(0.02, 0.07 if is_short else 0.05),
        comment_rate=None if position % 53 == 11 else chance.uniform(0.0005, 0.005),
    )


def _resource(video: _Video, day: date) -> dict[str, Any]:
    age = (day - video.published_at.date()).days + 0.5
    views = int(video.reach * (age / (age + 4) + age / 900))  # a rush, then a trickle
    rates = {"viewCount": 1, "likeCount": video.like_rate, "commentCount": video.comment_rate}
    return {
        "kind": "youtube#video",
        "id": video.id,
        "snippet": {
            "publishedAt": f"{video.published_at:%Y-%m-%dT%H:%M:%SZ}",
            "channelId": CHANNEL_ID,
            "title": video.title,
            "liveBroadcastContent": "none",
        },
        "contentDetails": {"duration": "PT{}M{}S".format(*divmod(video.seconds, 60))},
        "statistics": {name: str(int(views * rate)) for name, rate in rates.items() if rate},
    }


def _channel_reply(videos: list[dict[str, Any]]) -> dict[str, Any]:
    views = sum(int(video["statistics"]["viewCount"]) for video in videos)
    channel = {
        "kind": "youtube#channel",
        "id": CHANNEL_ID,
        "snippet": {"title": "Sample Metal Workshop", "customUrl": "@sample.metal.workshop"},
        "statistics": {
            "viewCount": str(views),
            "subscriberCount": str(round(views // 150, -3)),
            "hiddenSubscriberCount": False,
            "videoCount": str(len(videos)),
        },
    }
    return {"kind": "youtube#channelListResponse", "items": [channel]}
