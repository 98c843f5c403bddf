"""A push service on loopback that checks the sender, and decrypts as a browser does (RFC 8291)."""

import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        token, key = self.headers["Authorization"].removeprefix("vapid t=").split(", k=")
        sender = point(base64.urlsafe_b64decode(key + "=="))
        jwt.decode(token, sender, ["ES256"], audience="http://127.0.0.1")
        message = service.decrypt(self.rfile.read(int(self.headers["Content-Length"])))
        service.received.append(json.loads(message) | {"key": key})
        self.send_response(service.status)
        self.end_headers()

    def log_message(self, *_):
        pass


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.status, self.received = 201, []
        self._key, self._secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._public = self._key.public_key().public_bytes(
            Encoding.X962, PublicFormat.UncompressedPoint
        )
        self.subscription = {
            "endpoint": f"http://127.0.0.1:{self.server_port}/push",
            "keys": {"p256dh": encoded(self._public), "auth": encoded(self._secret)},
        }

    def decrypt(self, body):
        salt, theirs, sealed = body[:16], body[21:86], body[86:]
        shared = self._key.exchange(ec.ECDH(), point(theirs))
        info = b"WebPush: info\0" + self._public + theirs
        material = HKDF(SHA256(), 32, self._secret, info).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(material)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(material)
        return AESGCM(key).decrypt(nonce, sealed, None).removesuffix(b"\2")


@pytest.fixture
def push_service():
    with PushService() as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        yield service
        service.shutdown()
