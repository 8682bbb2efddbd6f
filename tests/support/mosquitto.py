"""A real mosquitto on loopback, and boards that publish to it."""

import getpass
import socket
import subprocess

from fake_boards import wait_until
from hall_process import ChessBoard
from paho.mqtt.client import CallbackAPIVersion, Client
from programs import need_program


class Mosquitto:
    """With `login`, a user and a password, it lets nobody else in."""

    def __init__(self, folder, login=None):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self.login = f"mqtt://127.0.0.1:{self.port}", login
        self._config, self._log = folder / "mosquitto.conf", folder / "mosquitto.log"
        access = "allow_anonymous true"
        if login:
            program = need_program("mosquitto_passwd", "mosquitto")
            subprocess.run([program, "-c", "-b", folder / "passwords", *login], check=True)
            access = f"password_file {folder / 'passwords'}"
        self._config.write_text(f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{access}\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [need_program("mosquitto", "mosquitto"), "-c", self._config], stderr=log
            )
        wait_until(lambda: " running" in self._log.read_text(), self._log.read_text)

    def kill(self):
        self._process.kill()
        self._process.wait()


class MqttBoard(ChessBoard):
    """It says nothing until it is asked or plays. Each line is a message, with no newline."""

    def __init__(self, broker, name):
        super().__init__()
        self._broker, self._name, self._client = broker, name, None
        self.connect()

    def connect(self):
        self.hang_up()
        client, subscribed = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False), []
        client.on_message = lambda _client, _data, message: self.take(message.payload.decode().strip())
        client.on_subscribe = lambda *_: subscribed.append(True)
        if self._broker.login:
            client.username_pw_set(*self._broker.login)
        client.connect("127.0.0.1", self._broker.port)
        client.subscribe(f"piecetrack/{self._name}/commands")
        self._client = client
        client.loop_start()
        wait_until(lambda: subscribed)

    def hang_up(self):
        client, self._client = self._client, None
        if client:
            client.on_message = None
            client.disconnect()
            client.loop_stop()

    def send(self, data):
        for line in data.splitlines():
            self.publish(line)

    def publish(self, payload, **options):
        if client := self._client:
            return client.publish(f"piecetrack/{self._name}/readings", payload, **options)
        return None
