"""Single slices as pictures, and the networks that encode them."""
