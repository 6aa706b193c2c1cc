"""The peer for YouTube's extraction: the same calls one after another, on one connection."""

import json
import os
import sys
import time
from pathlib import Path


def main(target: Path) -> None:
    import requests  # timed, as it is in Hallmark's extract step

    session = requests.Session()
    session.headers["X-Goog-Api-Key"] = os.environ["YOUTUBE_API_KEY"]

    def call(resource: str, **parameters: object) -> dict:
        response = session.get(f"{os.environ['YOUTUBE_BASE_URL']}/{resource}", params=parameters)
        response.raise_for_status()
        return response.json()

    found = call("channels", part="contentDetails", forHandle=os.environ["YOUTUBE_CHANNELS"])
    playlist = found["items"][0]["contentDetails"]["relatedPlaylists"]["uploads"]
    request = {"part": "contentDetails", "playlistId": playlist, "maxResults": 50}
    videos = []
    while True:
        page = call("playlistItems", **request)
        ids = ",".join(item["contentDetails"]["videoId"] for item in page["items"])
        videos += call("videos", part="snippet,contentDetails,statistics", id=ids)["items"]
        if "nextPageToken" not in page:
            break
        request["pageToken"] = page["nextPageToken"]
    target.write_text(json.dumps(videos))


if __name__ == "__main__":
    started = time.perf_counter()
    main(Path(sys.argv[1]))
    print(time.perf_counter() - started)
