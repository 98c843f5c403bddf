"""The archive of finished tasks."""
