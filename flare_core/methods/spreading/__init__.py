"""Label spreading with a partner's vote: the default for slice images. docs/slices.md gives the reasons."""
