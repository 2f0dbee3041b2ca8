# Opens PostgreSQL and Redis to workers on other machines, on one address of a network that you trust.
services:
  postgres:
    ports: ["${SHOALMARK_LAN:?set it to this machine's address on the workers' network}:5432:5432"]
  redis:
    ports: ["${SHOALMARK_LAN}:6379:6379"]
