"""The message-passing model: sites, the wire format, the traffic ledger and the engines."""
