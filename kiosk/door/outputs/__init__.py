"""Locks and alerts: relays, MQTT, webhooks and commands."""
