"""Small random schema mappings, and what they mean, worked out by brute force."""
