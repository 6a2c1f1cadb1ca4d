"""Encryption. The broker's certificate and its name are always verified."""

import re
import ssl
from typing import NoReturn

from streamlearn.config.network import Broker, Certificates
from streamlearn.errors import BrokerError

_ABOUT_OUR_CERTIFICATE = re.compile(
    r"alert (certificate \w+|\w+ certificate|unknown ca|handshake failure|decrypt error)"
)


def tls_context(files: Certificates) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=files.ca_file)
    except OSError as error:
        raise BrokerError(f"Cannot use ca_file {files.ca_file}: {_fault(error)}.") from None
    if files.cert_file:
        try:
            context.load_cert_chain(files.cert_file, files.key_file, _refuse_passphrase)
        except OSError as error:
            raise BrokerError(
                f"Cannot use cert_file {files.cert_file} with the key in "
                f"{files.key_file or 'that file'}: {_fault(error)}."
            ) from None
    return context


def untrusted(broker: Broker, error: ssl.SSLCertVerificationError) -> BrokerError:
    return BrokerError(
        f"The certificate of {broker} is not trusted: {error.verify_message.rstrip('.')}. "
        "Use the host name that is in it, and for a private CA set ca_file to the CA's certificate."
    )


def check_accepted(broker: Broker, trouble: str) -> None:
    """Raise if `trouble`, in OpenSSL's words, says that the broker wants another certificate."""
    if alert := _ABOUT_OUR_CERTIFICATE.search(trouble):
        problem = "refused our" if broker.certificates.cert_file else "needs a"
        raise BrokerError(
            f"The broker at {broker} {problem} client certificate ({alert[1]}). "
            "Set cert_file and key_file to one that its CA has signed."
        )


def _fault(error: OSError) -> str:
    if not isinstance(error, ssl.SSLError):
        return str(error.strerror)
    return "they are not a pair" if "mismatch" in str(error) else "expected PEM text"


def _refuse_passphrase() -> NoReturn:
    """OpenSSL would ask at the terminal, and a service has none."""
    raise BrokerError("The client's key has a passphrase. Remove it with `openssl pkey`.")
