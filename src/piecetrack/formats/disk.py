"""Waiting until what was written would survive a power cut."""

import errno
import os
import sys

_UNSUPPORTED = errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY


def sync_to_disk(descriptor: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache, so a full sync is asked for."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # as it is on some network file systems
                raise
    os.fsync(descriptor)
