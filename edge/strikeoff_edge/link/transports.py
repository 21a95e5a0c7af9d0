"""Serial ports and TCP connections as the firmware's streams: they never wait, and raise OSError once broken."""

import os
import socket

import serial

from strikeoff_edge.link.address import SerialAddress, TcpAddress

CONNECT_TIMEOUT_S = 3


class TcpStream:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self, limit: int) -> bytes:
        try:
            data = self._socket.recv(limit)
        except BlockingIOError:
            return b""
        if not data:
            raise ConnectionError("the other end closed the connection")
        return data

    def write(self, data: bytes) -> int:
        try:
            return self._socket.send(data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        self._socket.close()


class SerialStream:
    def __init__(self, address: SerialAddress) -> None:
        try:
            self._port = serial.Serial(address.device, address.baud, timeout=0, exclusive=True)
        except (serial.SerialException, ValueError) as error:
            raise OSError(_why_not_opened(error)) from error

    def fileno(self) -> int:
        return self._port.fileno()

    def read(self, limit: int) -> bytes:
        return self._port.read(limit)

    def write(self, data: bytes) -> int:
        # pyserial's own write spins while the port's buffer is full, even with no timeout.
        try:
            return os.write(self._port.fileno(), data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        self._port.close()


def _why_not_opened(error: Exception) -> str:
    match error.__context__:
        case FileNotFoundError():
            return "no such device; check the cable and the name"
        case PermissionError():
            return "permission denied; add this user to the dialout group"
        case BlockingIOError():
            return "another program has this port open"
    return f"not a usable serial port ({error})"


def connect(address: TcpAddress | SerialAddress) -> TcpStream | SerialStream:
    """The unit's end."""
    if isinstance(address, SerialAddress):
        return SerialStream(address)
    return TcpStream(socket.create_connection((address.host, address.port), CONNECT_TIMEOUT_S))


def cause_of(error: Exception) -> str:
    """An error of the link, in words."""
    return getattr(error, "strerror", None) or str(error)
