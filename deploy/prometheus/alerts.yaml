# Alert rules for Millrace. Each adds up the nodes of a cluster. The thresholds are starting points.
groups:
  - name: millrace-streams
    rules:
      - alert: MillraceIteratorAgeHigh
        expr: max by (account, region, stream) (millrace_stream_iterator_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A reader of {{ $labels.stream }} is {{ $value | humanizeDuration }} behind.
      # A reader that has stopped has no iterator age.
      - alert: MillraceReadersStopped
        expr: >
          sum by (account, region, stream) (rate(millrace_stream_incoming_records_total[10m])) > 0
          and sum by (account, region, stream) (rate(millrace_stream_outgoing_records_total[10m])) == 0
          and sum by (account, region, stream) (increase(millrace_stream_outgoing_records_total[1d])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Records arrive in {{ $labels.stream }}, and nothing polls them any more.
      - alert: MillraceFanOutLagHigh
        expr: max by (account, region, stream, consumer) (millrace_consumer_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The consumer {{ $labels.consumer }} of {{ $labels.stream }} is {{ $value | humanizeDuration }} behind.
      # A consumer that has gone has no lag.
      - alert: MillraceConsumerGone
        expr: >
          sum by (account, region, stream, consumer) (millrace_consumer_subscriptions) == 0
          and sum by (account, region, stream, consumer) (rate(millrace_consumer_events_total[10m])) == 0
          and sum by (account, region, stream, consumer) (increase(millrace_consumer_events_total[1d])) > 0
          and on (account, region, stream) sum by (account, region, stream) (rate(millrace_stream_incoming_records_total[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The consumer {{ $labels.consumer }} of {{ $labels.stream }} no longer subscribes.
      - alert: MillraceWritesThrottled
        expr: sum by (account, region, stream) (rate(millrace_stream_write_throttled_records_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Writes to {{ $labels.stream }} are throttled. Look for a hot key in the console, or add shards.
      - alert: MillraceReadsThrottled
        expr: sum by (account, region, stream) (rate(millrace_stream_read_throttled_calls_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Reads of {{ $labels.stream }} are throttled. Poll less often, or use fan-out.

  - name: millrace-deliveries
    rules:
      - alert: MillraceDeliveryStuck
        expr: >
          max by (account, region, kind, name) (millrace_delivery_freshness_seconds - millrace_delivery_buffer_seconds) > 600
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.name }} is {{ $value | humanizeDuration }} late. The console says why.
      - alert: MillraceDeliveryFailing
        expr: max by (account, region, kind, name) (millrace_delivery_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.name }} keeps failing. The console says why.
      # The node's own counter also shows the records of a delivery that has been deleted.
      - alert: MillraceRecordsExpired
        expr: increase(millrace_expired_records_total[15m]) > 0 or (millrace_expired_records_total > 0 unless millrace_expired_records_total offset 15m)
        labels: {severity: critical}
        annotations:
          summary: Records were given up undelivered on {{ $labels.instance }}. The log's lines with expiredRecords name the delivery.
      # The series of a reason begins with its first record, which increase() does not see.
      - alert: MillraceDeadLetters
        expr: >
          sum by (account, region, kind, name, reason) (
            increase(millrace_delivery_failed_records_total[15m]) > 0
            or millrace_delivery_failed_records_total unless millrace_delivery_failed_records_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.name }} refuses records, for {{ $labels.reason }}.
      - alert: MillraceFirehoseThrottled
        expr: sum by (account, region, name) (rate(millrace_firehose_throttled_records_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Puts to the Firehose stream {{ $labels.name }} are throttled.

  - name: millrace-nodes
    rules:
      - alert: MillraceNodeNotServing
        expr: millrace_serving == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The node {{ $labels.instance }} cannot reach Kafka.
      - alert: MillraceDiskFilling
        expr: millrace_disk_free_bytes / millrace_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The disk of {{ $labels.instance }} is over 90% full.
      - alert: MillraceSlowFsync
        expr: rate(millrace_fsync_seconds_sum[5m]) / rate(millrace_fsync_seconds_count[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A sync on {{ $labels.instance }} takes {{ $value | humanizeDuration }}, and every put waits for one.
