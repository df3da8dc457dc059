"""Recognition: audio in, words out."""
