"""Sites of slice images: reading them, keeping them with a project, and showing them."""
