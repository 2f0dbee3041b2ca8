"""What all games share: links, guests, sessions and leaderboards. Each game is an app inside."""
