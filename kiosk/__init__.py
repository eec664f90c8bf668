"""Access control by face, voice and lip motion together."""
