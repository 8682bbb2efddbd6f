"""A live board: the session that serves it, and the protocol for its plug-ins."""
