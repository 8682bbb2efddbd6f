"""Real boards and gantries. Only this package opens a device.

    device --transport--> bytes --protocol--> messages --driver--> `CellStates`, `ConnectionStatus`

`connection.Connection` joins these on an asyncio loop. To add a make of board, see `protocols`; to add a
kind of port, see `transports`.
"""
