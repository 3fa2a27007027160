"""What a person looks like apart from their face: pose, and the parts of a body."""
