# A configuration to start from. docs/configuration.md has every key, and docs/security.md the credentials that a server
# needs before it may listen beyond loopback.
limits: aws

# Each is created at start if it is absent, and a change here is applied at the next start.
streams:
  events: {RetentionPeriodHours: 48}
