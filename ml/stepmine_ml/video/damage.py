"""Keeps count of the stretches of a video that cannot be decoded."""

import heapq

import av

from stepmine_ml.video.timestamps import SLACK_S


class Damage:
    """Is told of each packet and frame in turn. Damage spreads to every frame until the next key frame."""

    def __init__(self) -> None:
        self.lost: list[tuple[float, float]] = []
        self._open_s: list[float] = []
        """A heap of the damaged moments that no key frame has followed yet."""
        self._doubted_s: list[float | None] = [None, None]
        """For each of the last two packets, its time if the container calls it corrupt."""
        self._read_to = 0
        self._widest_hole = (0, 0.0)
        """The most bytes passed over between two packets, and when."""

    def mark(self, at_s: float) -> None:
        # A stream that was cut between key frames starts with packets that cannot be decoded.
        if at_s >= 0:
            heapq.heappush(self._open_s, at_s)

    def read(self, packet: av.Packet, at_s: float) -> None:
        # Where two MPEG-TS files are joined, the counters skip and the packets before look corrupt.
        if packet.is_keyframe:
            self._doubted_s = [None, None]
        self._doubted_s.append(at_s if packet.is_corrupt else None)
        if (doubted_s := self._doubted_s.pop(0)) is not None:
            self.mark(doubted_s)
        if packet.pos is not None:
            if self._read_to:
                self._widest_hole = max(self._widest_hole, (packet.pos - self._read_to, at_s))
            self._read_to = packet.pos + packet.size

    def decoded(self, frame: av.VideoFrame, time_s: float) -> None:
        if frame.is_corrupt:
            self.mark(time_s)
        elif frame.key_frame:
            while self._open_s and self._open_s[0] < time_s:
                self._lose(heapq.heappop(self._open_s), time_s)

    def finish(self, duration_s: float, promised_s: float, file_size: int) -> None:
        from_s, end_s = min([duration_s, *self._open_s]), max(duration_s, promised_s)
        if end_s - from_s > SLACK_S:
            hole, hole_s = self._widest_hole
            if hole > file_size - self._read_to + 4096:
                # AVI closes up over frames that it cannot find, so every time after them is wrong.
                from_s = min(from_s, max(0.0, hole_s))
            self._lose(from_s, end_s)

    def _lose(self, from_s: float, to_s: float) -> None:
        while self.lost and self.lost[-1][1] >= from_s - SLACK_S:
            from_s = min(from_s, self.lost.pop()[0])
        self.lost.append((from_s, to_s))
