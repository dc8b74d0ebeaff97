"""What all tests share: a daemon to start, a client to talk to it, and a float64 reference."""
