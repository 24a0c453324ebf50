"""Making children: each is its parent, offered new terms."""
